// The impulses that cleaning has masked are listed with the pulses, and marked. Most are sparks, but a real pulse that
// sweeps less than its width looks the same, and the user may know better.

#include "stages/bursts/impulse_rows.h"

#include <cmath>

#include "stages/bursts/judging.h"

namespace skymill {
namespace {

FoundPulse impulse_of(std::span<const float> run, Count first, const SweptBand& band) {
    FoundPulse pulse;
    for (Count start = 0; start < std::ssize(run); ++start) {
        double sum = 0;
        for (Count end = start + 1; end <= std::ssize(run); ++end) {
            sum += run[end - 1];
            const auto width = static_cast<double>(end - start);
            if (sum / std::sqrt(width) <= pulse.snr) continue;
            pulse.snr = sum / std::sqrt(width);
            pulse.width = width;
            pulse.time = static_cast<double>(first + start) + width / 2;
        }
    }
    pulse.band = band.whole();
    pulse.snr_dm0 = pulse.snr;
    pulse.reason = impulse_reason;
    pulse.masked = true;
    // Its wings are still in the data.
    pulse.model = {.first = static_cast<double>(first) - pulse.width,
                   .last = static_cast<double>(first + std::ssize(run)) + pulse.width,
                   .reach = band.whole()};
    return pulse;
}

}  // namespace

std::vector<FoundPulse> impulses_in(std::span<const float> sums, Count first, Range starts, const BurstSearch& search) {
    std::vector<FoundPulse> pulses;
    for (Count i = starts.first - first; i < std::min(starts.end() - first, std::ssize(sums)); ++i) {
        if (!(sums[i] > 0) || (i > 0 && sums[i - 1] > 0)) continue;
        Count length = 1;
        while (length < longest_impulse && i + length < std::ssize(sums) && sums[i + length] > 0) ++length;
        FoundPulse pulse = impulse_of(sums.subspan(i, length), first + i, search.band);
        if (pulse.snr >= search.threshold) pulses.push_back(std::move(pulse));
    }
    return pulses;
}

}  // namespace skymill
