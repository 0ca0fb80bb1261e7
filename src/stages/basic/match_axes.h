#pragma once

#include <optional>
#include <vector>

#include "core/axis.h"
#include "stages/graph.h"

namespace skymill {

/// `input`, selected and averaged so that its axes become `axes`. It lets a stage look at an earlier stream in the
/// shape that a later one has taken. Gives nothing where no selecting and averaging leads to those axes.
std::optional<StreamId> add_matching_axes(Graph& graph, StreamId input, const std::vector<Axis>& axes);

}  // namespace skymill
