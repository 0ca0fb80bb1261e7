#pragma once

#include "planner/demand.h"
#include "planner/plan.h"

namespace skymill {

/// The rows of each stream and node in one unbroken run through a pass.
using Sweep = PerGraph<Range>;

/// What `pass` must run: one sweep over everything, or several, in rising order, where all its duties are tables that
/// want only some rows.
std::vector<Sweep> sweeps_of(const Plan& plan, const Pass& pass, const PerGraph<Count>& totals);

/// The part of the recording that `sweep` reads in `tile`.
Box sweep_box(const Graph& graph, const Pass& pass, const Sweep& sweep, const Tile& tile);

}  // namespace skymill
