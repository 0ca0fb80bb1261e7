#pragma once

#include "stages/bursts/pulse_catalogue.h"

namespace skymill {

/// Searches the tiers of the catalogue's search, and fills the catalogue as the stream passes. The tables that it
/// returns are empty, and only tell when that is done.
std::vector<TableId> add_pulse_finders(Graph& graph, const std::shared_ptr<PulseCatalogue>& catalogue);

}  // namespace skymill
