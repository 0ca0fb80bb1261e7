#pragma once

#include "stages/dedispersion/delay_sums.h"
#include "stages/graph.h"

namespace skymill {

/// Dedisperses `input`. The last axis of `output` has the trials of all `plans` in turn, which must have the same lead.
/// The sums are multiplied by `gain`, and have `more_rows` than the input. Missing samples count as zero.
StreamId add_delayed_sums(Graph& graph, StreamId input, const StreamInfo& output, std::vector<DelayPlan> plans,
                          float gain, Count more_rows);

/// Sums every `factor` samples, of which the missing ones count as zero.
StreamId add_downsampling(Graph& graph, StreamId input, Count factor);

}  // namespace skymill
