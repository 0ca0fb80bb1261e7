#pragma once

#include "stages/bursts/burst_search.h"

namespace skymill {

/// The filterbank that all of `parts` were dedispersed from; nothing if there is none, or if a later stage has changed
/// them.
std::optional<StreamId> filterbank_of(const Graph& graph, const std::vector<StreamId>& parts);

/// The widest pulse that the removal of a baseline has left in `part`, in seconds. It is infinite if there was none, or
/// if the baseline can be put back.
double widest_left_in(Graph& graph, StreamId part, std::optional<StreamId> filterbank);

/// Fills in the tiers of `search`, for the dedispersed `parts`, and for parts of the band down to the share
/// `narrowest`.
void add_tiers(Graph& graph, const std::vector<StreamId>& parts, double narrowest, BurstSearch& search);

}  // namespace skymill
