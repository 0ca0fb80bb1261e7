#pragma once

#include "stages/graph.h"

namespace skymill {

/// Appends the five arguments of a VIEW in views.cl.
void append_view(std::vector<Argument>& arguments, const View& view);

/// The views of `work`, inputs first, followed by `rest`.
std::vector<Argument> view_arguments(const Work& work, const std::vector<Argument>& rest = {});

/// One work-item for each element of the first output.
Grid element_grid(const Work& work);
/// The launch for a kernel that calls `own_samples` of sample_grid.cl. It covers the first output, which is in series.
Grid sample_grid(const Work& work);
/// The built-in `file`, with the sizes that sample_grid.cl needs.
ProgramSource sample_program(const std::string& file);

/// An operator that is a single kernel launch. The kernel takes the views, the row size of the first output, then
/// `table` unless it is empty, then `arguments`.
struct Step {
    ProgramSource program;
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
