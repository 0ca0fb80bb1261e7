#pragma once

#include "stages/graph.h"

namespace skymill {

enum class Reduction { sum, mean, min, max };

/// Combines every `factor` entries along `axis`, dropping a remainder. A factor of 0 combines all and removes the axis.
struct AxisFactor {
    std::string axis;
    Count factor = 0;
};

/// Missing values are skipped; a result made only of them is missing. Each new coordinate is the mean of those
/// combined, but along the row axis it is the first. A reduction along the row axis alone keeps the input's layout.
StreamId add_aggregate(Graph& graph, StreamId input, Reduction reduction, std::vector<AxisFactor> factors);

}  // namespace skymill
