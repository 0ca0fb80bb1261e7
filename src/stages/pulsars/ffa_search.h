#pragma once

#include "stages/pulsars/ffa_plan.h"
#include "stages/pulsars/ffa_series.h"

namespace skymill {

/// The fast folding of the series of one time resolution.
struct FfaSearch {
    FfaSeries series;
    FfaPlan plan;
    /// How many boxcars the whole search tries, and the least sigma of a peak after counting them.
    double trials = 1;
    double threshold = 0;

    /// How many boxcars this part tries.
    double own_trials(const Graph& graph) const;
};

/// The table is of the kind `ffa_peaks`.
TableId add_ffa_search(Graph& graph, FfaSearch search);

}  // namespace skymill
