#include "stages/bursts/pulse_profile.h"

#include <array>
#include <cmath>

namespace skymill {

double PixelSum::snr(double level) const {
    // Differences of running totals leave a trace of weight where there is none.
    constexpr double least_weight = 1e-6;
    return weight > least_weight ? (sum - level * weight) / std::sqrt(weight) : 0;
}

Count shift_to(double dm, const SweptBand::SubBand& sub_band, const Waterfall& waterfall) {
    if (dm == waterfall.dm) return 0;
    // The delay of a single channel was rounded to whole rows. Over several channels the roundings cancel.
    double applied = waterfall.dm * sub_band.delay;
    const auto row = static_cast<double>(waterfall.row);
    if (sub_band.channels.count == 1) applied = std::rint(applied / row) * row;
    return std::llround((dm * sub_band.delay - applied) / static_cast<double>(waterfall.pixel));
}

PixelSum tally_of(const Waterfall& waterfall, Count sub_band, Range pixels) {
    PixelSum tally;
    const Range held = overlap(pixels, {0, waterfall.pixels});
    for (Count i = held.first; i < held.end(); ++i)
        tally += {waterfall.sums(sub_band)[i], waterfall.weights(sub_band)[i]};
    return tally;
}

PulseProfile::PulseProfile(const Waterfall& waterfall, const SweptBand& band, Range part, double dm, Range pixels)
    : pixels_(pixels), totals_(pixels.count + 1) {
    std::vector<float> sums(pixels.count);
    std::vector<float> weights(pixels.count);
    for (Count index = part.first; index < part.end(); ++index) {
        const Count first = pixels.first + shift_to(dm, band.sub_bands[index], waterfall);
        const Range held = overlap({0, pixels.count}, {-first, waterfall.pixels});
        const float* own_sums = waterfall.sums(index).data();
        const float* own_weights = waterfall.weights(index).data();
        for (Count i = held.first; i < held.end(); ++i) sums[i] += own_sums[first + i];
        for (Count i = held.first; i < held.end(); ++i) weights[i] += own_weights[first + i];
    }
    for (Count i = 0; i < pixels.count; ++i) totals_[i + 1] = totals_[i] + PixelSum{sums[i], weights[i]};
}

PixelSum PulseProfile::over(Range some) const {
    const Range held = overlap(some, pixels_);
    return held.empty() ? PixelSum{} : totals_[held.end() - pixels_.first] - totals_[held.first - pixels_.first];
}

Range PulseProfile::best_boxcar(Range near, Count most_width, double level) const {
    Range best{near.first, 1};
    double highest = -HUGE_VAL;
    // Widths rise, so a boxcar does not grow into missing pixels, which leave its S/N as it is.
    for (Count width = 1; width <= most_width; ++width) {
        for (Count first = near.first - width + 1; first < near.end(); ++first) {
            const double snr = over({first, width}).snr(level);
            if (snr <= highest + 1e-6) continue;
            highest = snr;
            best = {first, width};
        }
    }
    return best;
}

PulseProfile::Match PulseProfile::best_gaussian(double centre, double reach, double sigma, double level) const {
    const auto radius = static_cast<Count>(std::ceil(3 * sigma));
    // The filter is centred on the edges of pixels, and on their middles.
    std::array<std::vector<double>, 2> filters;
    for (const int half : {0, 1}) {
        for (Count i = -radius; i <= radius; ++i)
            filters.at(half).push_back(
                std::exp(-0.5 * std::pow((static_cast<double>(i) + 0.5 - 0.5 * half) / sigma, 2)));
    }
    Match best{0, centre};
    for (Count place = std::llround(2 * (centre - reach)); place <= std::llround(2 * (centre + reach)); ++place) {
        const std::vector<double>& filter = filters.at(place & 1);
        const Count first = (place >> 1) - radius - pixels_.first;
        const Range held = overlap({0, 2 * radius + 1}, {-first, pixels_.count});
        PixelSum filtered;
        for (Count i = held.first; i < held.end(); ++i) {
            const PixelSum own = totals_[first + i + 1] - totals_[first + i];
            filtered += {filter[i] * (own.sum - level * own.weight), filter[i] * filter[i] * own.weight};
        }
        if (filtered.snr(0) > best.snr) best = {filtered.snr(0), static_cast<double>(place) / 2};
    }
    return best;
}

}  // namespace skymill
