#pragma once

#include "planner/demand.h"
#include "planner/plan.h"

namespace skymill {

/// One unbroken run through a pass: for each stream and each node, the range of rows that it covers.
using Traversal = PerGraph<Range>;

/// What `pass` must run. That is normally one traversal of everything. A pass that only makes tables which want some of
/// the rows, such as cut-outs, gets several short ones in rising order.
std::vector<Traversal> traversals_of(const Plan& plan, const Pass& pass, const PerGraph<Count>& totals);

/// The part of the recording that `traversal` reads in `tile`.
Box traversal_box(const Graph& graph, const Pass& pass, const Traversal& traversal, const Tile& tile);

}  // namespace skymill
