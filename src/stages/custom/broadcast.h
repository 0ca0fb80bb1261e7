#pragma once

#include "stages/graph.h"

namespace skymill {

/// How streams of different shapes meet, element by element. Axes are matched by name. A stream that lacks an axis, or
/// has one entry along it, is repeated; one with coarser rows holds each value over the finer rows that it spans.
struct Broadcast {
    /// The inputs in their own layouts, and one output that has the axes of all. Its element is not yet chosen.
    Contract contract;
    /// For each input, the output rows that one of its rows serves; 0 where its one row serves all.
    std::vector<Count> holds;
};

/// `names` are for messages. Throws Error where the shapes do not fit together.
Broadcast broadcast(const Graph& graph, const std::vector<StreamId>& streams, const std::vector<std::string>& names);

}  // namespace skymill
