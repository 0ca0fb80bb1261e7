#pragma once

#include <optional>

#include "stages/graph.h"

namespace skymill {

/// What `normalize` took from a stream as its baseline, in a form that can be summed over channels.
struct BaselineSteps {
    /// In series, with a row for each chunk. Row c is the rise of the level from the centre of chunk c - 1 to that of
    /// chunk c, in units of the noise of a sample. It is 0 in the first row, and wherever either chunk is masked.
    StreamId stream{};
    /// The samples in a chunk.
    Count chunk = 1;
};

/// Nothing if `cleaned` is not known to be normalised.
std::optional<BaselineSteps> add_baseline_steps(Graph& graph, StreamId cleaned);

}  // namespace skymill
