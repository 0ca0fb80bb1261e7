// The time resolutions at which pulses are searched and measured. A baseline of a few seconds suits narrow pulses, and
// takes wide ones with it. So for those the running level of `normalize` is added back to the cleaned samples, at a
// coarse resolution, and a longer one is removed.

#include "stages/bursts/resolutions.h"

#include <cmath>
#include <numeric>

#include "stages/basic/aggregate.h"
#include "stages/cleaning/normalize.h"
#include "stages/dedispersion/summing.h"
#include "stages/step.h"

namespace skymill {
namespace {

/// A pulse of 16 rows lifts two or three of these 17 chunks, which their median ignores.
constexpr ChunkWindow long_baseline{16, 8};

}  // namespace

Resolutions::Resolutions(Graph& graph, const Resolution& finest)
    : graph_(graph), finest_(finest), sums_{{finest.factor, finest.stream}} {
    if (finest.normalized) removed_ = removed_levels(graph, finest.stream);
}

void Resolutions::adopt(StreamId stream, Count factor) {
    sums_.emplace(factor, stream);
}

std::vector<Count> Resolutions::factors_up_to(Count factor) const {
    std::vector<Count> factors{factor};
    while (factors[0] > finest_.factor) {
        factors.insert(factors.begin(), factors[0] / finest_.factor % 2 == 0 ? factors[0] / 2 : finest_.factor);
    }
    return factors;
}

Resolution Resolutions::summed(Count factor) {
    const std::vector<Count> factors = factors_up_to(factor);
    auto known = factors.end() - 1;
    while (!sums_.contains(*known)) --known;
    for (; *known != factor; ++known) adopt(add_downsampling(graph_, sums_.at(*known), known[1] / *known), known[1]);
    Resolution sums = finest_;
    sums.stream = sums_.at(factor);
    sums.factor = factor;
    // Without a known level, zero may be a true value.
    sums.zero_is_missing = finest_.zero_is_missing || (finest_.normalized && factor > finest_.factor);
    return sums;
}

Resolution Resolutions::restored(Count factor) {
    if (!restored_) {
        // The level changes from chunk to chunk, so it is put back before whole chunks are summed.
        const Resolution sums = summed(std::gcd(factor, removed_.value().window.chunk / 2));
        const ChunkWindow rows{removed_.value().window.chunk / sums.factor};
        const StreamInfo info{.axes = graph_.info(sums.stream).axes};
        const Contract contract{
            .inputs = {{sums.stream, {rows.chunk, rows.chunk}, Layout::series}, {removed_.value().running, {3, 1, -1}}},
            .outputs = {{info, Layout::series}},
            .rows = rows_of_first_input,
            .granule = rows.chunk,
            .independent_axes = info.inner_axes()};
        const Step step{sample_program("restore_level.cl"),
                        "restore_level",
                        sample_grid,
                        {rows.log_chunk(), static_cast<float>(sums.factor), sums.zero_is_missing ? 0.0F : NAN}};
        restored_ = {add_step(graph_, contract, step)[0], sums.factor};
    }
    if (factor > restored_->factor) {
        restored_ = {add_aggregate(graph_, restored_->stream, Reduction::mean, {{"time", factor / restored_->factor}}),
                     factor};
    }
    return *restored_;
}

Resolution Resolutions::with_long_baseline(Count factor) {
    const StreamId means = restored(factor).stream;
    const RunningLevel levels = add_running_level(graph_, means, {.window = long_baseline, .clip_level = false});
    return {.stream = add_level_removal(graph_, means, levels, graph_.info(means)),
            .factor = factor,
            .normalized = true,
            .gain = std::sqrt(static_cast<float>(factor)),
            .wait = (long_baseline.reach + 2) * long_baseline.chunk * factor};
}

}  // namespace skymill
