#pragma once

#include "stages/cleaning/running_level.h"
#include "stages/parameters.h"

namespace skymill {

struct Normalized {
    /// In series. Missing samples, constant channels and long constant runs are NaN.
    StreamId data{};
    /// Of the samples as they were before.
    RunningLevel raw;
};

Parameter baseline_parameter();

/// Takes the window from `baseline_parameter`.
Normalized add_normalize(Graph& graph, StreamId input, const Parameters& parameters);

/// What `add_normalize` returned, if `stream` is its `data`.
std::optional<Normalized> normalization_of(const Graph& graph, StreamId stream);

}  // namespace skymill
