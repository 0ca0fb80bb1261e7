#pragma once

#include "stages/graph.h"
#include "stages/pulsars/ffa_plan.h"
#include "stages/pulsars/zap.h"

namespace skymill {

/// The trials of a fast folding search that share a time resolution.
struct FfaSeries {
    /// One row, whose axes end in `dm` and `time`. Each series is the running sum of white noise
    /// of unit variance and of the signals in it. Only its first `samples` are data.
    StreamId sums{};
    Count samples = 0;
    double tsamp = 0;
    FfaCoarseness coarseness;
};

struct FfaSeriesRequest {
    /// Samples are summed in pairs until they are about this long, in seconds.
    double resolution = 0;
    /// A part that lasts less than six of these periods, or of the shortest that it can be folded at, is left out.
    double shortest_period = 0;
    /// As in FfaPlan.
    Count least_bins = 0;
    std::vector<Zap> zaps;
};

/// Dedisperses again what the `parts` of a `dedisperse` stage were made from, over the same range but on a coarser
/// grid, and whitens the series.
std::vector<FfaSeries> add_ffa_series(Graph& graph, const std::vector<StreamId>& parts,
                                      const FfaSeriesRequest& request);

}  // namespace skymill
