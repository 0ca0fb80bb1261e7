#include "stages/cleaning/pulse_guard.h"

#include <algorithm>
#include <cmath>

#include "astro/dispersion.h"

namespace skymill {
namespace {

/// A cell is compared with this many channels on each side. They are a 128th of the band apart, so that together they
/// span an eighth of it, which is wider than most transmitters.
constexpr Count neighbours_each_side = 8;
constexpr Count neighbour_steps_in_band = 128;
/// Pulses are guarded up to twice the highest DM that a search tries by default.
constexpr double highest_guarded_dm = 2000;
/// Each further chunk of lag is another track to test, and more history to keep on the device.
constexpr Count most_guard_lag = 48;

int longest_lag_of(const StreamInfo& info, const ChunkWindow& window) {
    const Axis& channel = info.axis("channel");
    const auto [lowest, highest] = std::ranges::minmax(channel.coordinates());
    if (channel.unit != "MHz" || info.axes[0].unit != "s" || lowest <= 0) return 0;
    const Count apart = neighbours_each_side * std::max<Count>(channel.length / neighbour_steps_in_band, 1);
    const double other = lowest + (highest - lowest) * static_cast<double>(apart) / static_cast<double>(channel.length);
    const double lag =
        dispersion_delay(highest_guarded_dm, lowest, other) / info.axes[0].step / static_cast<double>(window.chunk);
    // A pulse that spends over a third of the running window in one channel is removed with the baseline anyway.
    const auto most = static_cast<double>(std::min(apart * window.chunks() / 3, most_guard_lag));
    return static_cast<int>(std::lround(std::min(lag, most))) * (channel.at(0) == lowest ? -1 : 1);
}

}  // namespace

PulseGuard::PulseGuard(const Cells& cells)
    : longest_lag(longest_lag_of(cells.samples(), cells.input.raw.window)),
      // A track has one chunk of slack, and `excess` looks at one chunk more.
      chunks_each_side(std::max<Count>(cells.input.raw.window.reach, std::abs(longest_lag) + 2)) {}

ProgramSource PulseGuard::program(const std::string& file) {
    return ProgramSource{file}
        .define("NEIGHBOURS", neighbours_each_side)
        .define("STEPS_IN_BAND", neighbour_steps_in_band);
}

}  // namespace skymill
