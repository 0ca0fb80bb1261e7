#include "stages/pulsars/spectral_lines.h"

#include <cmath>
#include <tuple>

namespace skymill {

SpectralLines::SpectralLines(std::span<const Peak* const> peaks) {
    // Noise has so much power in one bin of 8000.
    constexpr float least_power = 9;
    if (!peaks.empty()) resolution_ = peaks[0]->resolution;
    for (const Peak* peak : peaks) {
        const auto dm = static_cast<float>(std::isnan(peak->dm) ? 0 : peak->dm);
        for (Count i = 0; i < std::ssize(peak->powers); ++i) {
            if (peak->powers[i] < least_power) continue;
            lines_.push_back(
                {std::llround(peak->frequency * static_cast<double>(i + 1) / resolution_), dm, peak->powers[i]});
        }
    }
    std::ranges::sort(lines_, {}, [](const Line& line) { return std::tuple(line.bin, line.dm, -line.power); });
    const auto is_same = [](const Line& a, const Line& b) { return a.bin == b.bin && a.dm == b.dm; };
    lines_.erase(std::unique(lines_.begin(), lines_.end(), is_same), lines_.end());
}

bool SpectralLines::has(double frequency, double dm, double reach, double power) const {
    const double lowest = std::isnan(dm) ? -HUGE_VAL : dm - reach;
    const double highest = std::isnan(dm) ? HUGE_VAL : dm + reach;
    const Count nearest = std::llround(frequency / resolution_);
    for (Count bin = nearest - 1; bin <= nearest + 1; ++bin) {
        auto line = std::ranges::lower_bound(lines_, std::pair(bin, lowest), {},
                                             [](const Line& each) { return std::pair(each.bin, double{each.dm}); });
        for (; line != lines_.end() && line->bin == bin && line->dm <= highest; ++line) {
            if (line->power >= power) return true;
        }
    }
    return false;
}

}  // namespace skymill
