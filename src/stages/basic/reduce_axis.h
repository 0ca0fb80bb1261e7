#pragma once

#include "stages/basic/aggregate.h"

namespace skymill {

/// A stream on its way through several reductions. An unfinished mean is a sum, with the count of samples in each.
struct Reduced {
    StreamId values{};
    std::optional<StreamId> counts;
};

/// Reduces one axis. With `more_follow`, a mean is left unfinished.
Reduced add_axis_reduction(Graph& graph, Reduced input, Reduction reduction, const AxisFactor& along, bool more_follow);

}  // namespace skymill
