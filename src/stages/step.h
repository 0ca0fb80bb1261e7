#pragma once

#include "stages/graph.h"

namespace skymill {

/// Appends the five arguments of a VIEW in views.cl.
void append_view(std::vector<Argument>& arguments, const View& view);

/// The views of `work`, inputs first, followed by `rest`.
std::vector<Argument> view_arguments(const Work& work, const std::vector<Argument>& rest = {});

/// One work-item for each element of the first output.
Grid element_grid(const Work& work);
/// For `own_samples` in views.cl, over the first output.
Grid sample_grid(const Work& work);

/// An operator that is one launch. The kernel takes the views, the row size of the first output, then `table` unless
/// it is empty, then `arguments`.
struct Step {
    std::string file;
    std::string entry;
    std::function<Grid(const Work&)> grid;
    std::vector<Argument> arguments;
    std::vector<int> table;
};

std::vector<StreamId> add_step(Graph& graph, Contract contract, Step step);

/// Throws Error unless the stream holds real, single-precision values evenly spaced along `time`.
void require_power_series(const StreamInfo& info);
/// As `require_power_series`, with `channel` as the last axis.
void require_filterbank(const StreamInfo& info);

}  // namespace skymill
