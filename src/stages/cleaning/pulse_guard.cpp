#include "stages/cleaning/pulse_guard.h"

#include <algorithm>
#include <cmath>

#include "astro/dispersion.h"

namespace skymill {
namespace {

/// The wide neighbours span an eighth of the band, which is wider than most transmitters.
constexpr Count wide_spans_in_band = 16;
/// The narrow ones spare a burst down to about a fortieth of the band. Repeaters are seldom narrower than a twentieth.
constexpr Count narrow_spans_in_band = 48;
/// More neighbours would take longer, and tell no more.
constexpr Count most_neighbours = 8;
/// Pulses are guarded up to twice the highest DM that a search tries by default.
constexpr double highest_guarded_dm = 6000;
/// Each further chunk of lag is another track to test, and more history to keep on the device.
constexpr double most_guard_lag = 48;

PulseGuard::Neighbours neighbours_within(Count span) {
    const Count count = std::min(span, most_neighbours);
    return {static_cast<int>(count), static_cast<int>(span / count)};
}

/// The chunks that the slowest pulse takes to cross the lowest channel, or 0 if that is unknown.
double lag_in_channel(const StreamInfo& info, const ChunkWindow& window) {
    const Axis& channel = info.axis("channel");
    const auto [lowest, highest] = std::ranges::minmax(channel.coordinates());
    if (channel.unit != "MHz" || info.axes[0].unit != "s" || lowest <= 0) return 0;
    const double next = lowest + (highest - lowest) / static_cast<double>(channel.length);
    const double lag =
        dispersion_delay(highest_guarded_dm, lowest, next) / info.axes[0].step / static_cast<double>(window.chunk);
    // A pulse that spends over a third of the running window in one channel is removed with the baseline anyway.
    return std::min(lag, static_cast<double>(window.chunks()) / 3);
}

}  // namespace

PulseGuard::PulseGuard(const Cells& cells)
    : wide(neighbours_within(std::max<Count>(cells.channels() / wide_spans_in_band, 3))) {
    const ChunkWindow window = cells.input.raw.window;
    const double lag = lag_in_channel(cells.samples(), window);
    // At low frequencies the narrow neighbours draw closer, so that the slowest track is not too long.
    const auto span = static_cast<double>(ceil_div(cells.channels(), narrow_spans_in_band));
    narrow =
        neighbours_within(std::max<Count>(std::llround(span * lag > most_guard_lag ? most_guard_lag / lag : span), 1));
    const int apart = narrow.count * narrow.stride;
    const auto chunks = static_cast<int>(std::ceil(std::min(lag * apart, most_guard_lag)));
    const Axis& channel = cells.samples().axis("channel");
    longest_lag = channel.at(0) < channel.at(channel.length - 1) ? -chunks : chunks;
    // A track has one chunk of slack, and `excess` looks at one chunk more.
    chunks_each_side = std::max<Count>({window.reach, chunks + 2, brief_chunks + chunks / apart + 1});
}

std::vector<Argument> PulseGuard::after(std::vector<Argument> first) const {
    for (const int value : {wide.count, wide.stride, narrow.count, narrow.stride, longest_lag})
        first.emplace_back(value);
    return first;
}

}  // namespace skymill
