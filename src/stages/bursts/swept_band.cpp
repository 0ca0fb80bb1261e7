#include "stages/bursts/swept_band.h"

#include <numeric>

namespace skymill {
namespace {

/// Enough to tell a transmitter from a burst in a twentieth of the band, and few enough to sum quickly on the host.
constexpr Count most_sub_bands = 128;

}  // namespace

SweptBand SweptBand::of(const DispersedBand& band) {
    SweptBand swept{.channels = std::vector<int>(band.frequencies.size())};
    std::iota(swept.channels.begin(), swept.channels.end(), 0);
    std::ranges::stable_sort(swept.channels, std::greater(), [&](int i) { return band.frequencies[i]; });
    for (const int channel : swept.channels) swept.delays.push_back(band.delay(1, band.frequencies[channel]));

    const Count channels = std::ssize(swept.channels);
    const Count count = std::min(channels, most_sub_bands);
    for (Count i = 0; i < count; ++i) {
        const Range own = between(i * channels / count, (i + 1) * channels / count);
        const auto delays = swept.delays.begin() + own.first;
        swept.sub_bands.push_back(
            {.channels = own,
             .delay = std::accumulate(delays, delays + own.count, 0.0) / static_cast<double>(own.count),
             .spread = delays[own.count - 1] - delays[0],
             .high = band.frequencies[swept.channels[own.first]] + band.channel_width / 2,
             .low = band.frequencies[swept.channels[own.end() - 1]] - band.channel_width / 2});
    }
    return swept;
}

SweptBand SweptBand::summed(double sweep, double high, double low) {
    return {{0}, {0}, {{{0, 1}, sweep / 2, sweep, high, low}}};
}

Range SweptBand::channels_in(Range part) const {
    return hull(sub_bands[part.first].channels, sub_bands[part.end() - 1].channels);
}

double SweptBand::first_delay(Range part) const {
    return delays[sub_bands[part.first].channels.first];
}

double SweptBand::last_delay(Range part) const {
    return first_delay({part.end() - 1, 1}) + sub_bands[part.end() - 1].spread;
}

double SweptBand::mean_delay(Range part) const {
    double sum = 0;
    for (Count i = part.first; i < part.end(); ++i) sum += sub_bands[i].delay;
    return sum / static_cast<double>(part.count);
}

}  // namespace skymill
