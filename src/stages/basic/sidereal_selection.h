#pragma once

#include "stages/graph.h"
#include "stages/parameters.h"

namespace skymill {

/// `others`, followed by the parameters `lst` and `site`.
std::vector<Parameter> with_sidereal_parameters(std::vector<Parameter> others);

/// The first whole passage of `input` through the range `lst`, or `input` itself if no range is given. Every recording
/// with the same sampling gives the same number of samples. Adds the attributes `lst_from`, `lst_to` (hours) and
/// `site_longitude`.
StreamId add_sidereal_selection(Graph& graph, StreamId input, const Parameters& parameters);

}  // namespace skymill
