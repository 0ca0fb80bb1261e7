// A baseline of a few seconds weakens slow pulses, and digs troughs beside them. The searches for pulsars therefore put
// it back, and remove one that suits each period. They take its steps and not the level itself: a channel that is
// masked then only stops moving, whereas its level would drop out of the sum and leave an edge.

#include "stages/cleaning/baseline_steps.h"

#include "stages/cleaning/normalize.h"
#include "stages/step.h"

namespace skymill {

std::optional<BaselineSteps> add_baseline_steps(Graph& graph, StreamId cleaned) {
    const std::optional<RunningLevel> removed = removed_levels(graph, cleaned);
    if (!removed) return std::nullopt;
    const Count chunk = removed->window.chunk;
    StreamInfo info{.axes = graph.info(cleaned).axes};
    info.axes[0] = info.axes[0].strided(chunk, 0);
    const Contract contract{
        .inputs = {{removed->running, {2, 1, -1}}, {cleaned, {2 * chunk, chunk, -chunk}, Layout::series}},
        .outputs = {{info, Layout::series}},
        .rows = rows_of_first_input,
        .independent_axes = info.inner_axes()};
    const Step step{ProgramSource{"baseline_steps.cl"}, "baseline_steps", element_grid, {chunk}};
    return BaselineSteps{add_step(graph, contract, step)[0], chunk};
}

}  // namespace skymill
