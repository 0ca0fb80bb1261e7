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
/// A channel's noise is measured anew at each resolution, which weights down those that drift. It is not taken to be
/// under this share of what white noise would give. Otherwise a channel that is all but constant would magnify whatever
/// it does show.
constexpr float least_share_of_white = 0.9F;

/// For a kernel that works on `series` a chunk at a time, with the running level of that chunk and its neighbours.
Contract chunkwise(const Graph& graph, const std::vector<StreamId>& series, StreamId running, Count chunk,
                   std::size_t outputs) {
    const StreamInfo info{.axes = graph.info(series[0]).axes};
    Contract contract{.outputs = std::vector(outputs, Contract::Output{info, Layout::series}),
                      .rows = rows_of_first_input,
                      .granule = chunk,
                      .independent_axes = info.inner_axes()};
    for (const StreamId id : series) contract.inputs.push_back({id, {chunk, chunk}, Layout::series});
    contract.inputs.push_back({running, {3, 1, -1}});
    return contract;
}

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

const Resolutions::Restored& Resolutions::restored(Count factor) {
    if (!restored_) {
        const RunningLevel& removed = removed_.value();
        // The level changes from chunk to chunk, so it is put back before whole chunks are summed.
        const Resolution sums = summed(std::gcd(factor, removed.window.chunk / 2));
        const ChunkWindow rows{removed.window.chunk / sums.factor};
        const Contract contract = chunkwise(graph_, {sums.stream}, removed.running, rows.chunk, 2);
        const Step step{sample_program("long_baseline.cl"),
                        "restore_level",
                        sample_grid,
                        {rows.log_chunk(), static_cast<float>(sums.factor), sums.zero_is_missing ? 0.0F : NAN}};
        const std::vector<StreamId> made = add_step(graph_, contract, step);
        restored_ = {made[0], made[1], sums.factor};
    }
    const auto mean_of = [&, ratio = factor / restored_->factor](StreamId id) {
        return ratio == 1 ? id : add_aggregate(graph_, id, Reduction::mean, {{"time", ratio}});
    };
    return restored_.emplace(Restored{mean_of(restored_->means), mean_of(restored_->scales), factor});
}

Resolution Resolutions::with_long_baseline(Count factor) {
    const Restored& own = restored(factor);
    const RunningLevel levels = add_running_level(graph_, own.means, {.window = long_baseline, .clip_level = false});
    const float gain = std::sqrt(static_cast<float>(factor));
    const Contract contract = chunkwise(graph_, {own.means, own.scales}, levels.running, long_baseline.chunk, 1);
    const Step step{sample_program("long_baseline.cl"),
                    "remove_long_level",
                    sample_grid,
                    {long_baseline.log_chunk(), least_share_of_white / gain}};
    return {.stream = add_step(graph_, contract, step)[0],
            .factor = factor,
            .normalized = true,
            .gain = gain,
            .wait = (long_baseline.reach + 2) * long_baseline.chunk * factor};
}

}  // namespace skymill
