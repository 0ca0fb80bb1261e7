#pragma once

#include "stages/bursts/pulse_catalogue.h"

namespace skymill {

/// The table of bursts and that of events, made from the catalogue once the `finders`' tables are done.
std::vector<TableId> add_burst_tables(Graph& graph, std::shared_ptr<PulseCatalogue> catalogue,
                                      std::vector<TableId> finders);

}  // namespace skymill
