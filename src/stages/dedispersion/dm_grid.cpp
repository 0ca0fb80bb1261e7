// The grid of trial DMs, by the rule of Levin (2012, PhD thesis, Swinburne University of Technology), which dedisp and
// Heimdall use too. A pulse's effective width is the quadrature sum of its own width, the sample, the smearing within a
// channel, and the smearing across the band from an error in DM. The next trial is placed where an error of one step
// would widen the pulse by the factor `tolerance`.
//
// Where the channels were coherently dedispersed, the smearing within them counts from that DM, to either side.

#include "stages/dedispersion/dm_grid.h"

#include <cmath>

#include "core/error.h"
#include "stages/time_axis.h"

namespace skymill {

DispersedBand::DispersedBand(const StreamInfo& info, double dispersion_constant)
    : frequencies(info.axis("channel").coordinates()),
      channel_width(std::abs(info.observation.channel_width)),
      tsamp(info.axes[0].step),
      constant(dispersion_constant),
      lowest(std::ranges::min(frequencies)),
      highest(std::ranges::max(frequencies)),
      coherent_dm(info.observation.coherent_dm.value_or(0)) {
    require_sampling_time(info.axes[0]);
    if (info.axis("channel").unit != "MHz") {
        fail("the recording does not give its channels' frequencies; add --set input.fch1=... --set input.foff=...");
    }
    if (lowest <= 0) {
        fail("a channel at {:g} MHz has no dispersion delay; select those above 0, or correct input.fch1", lowest);
    }
    if (channel_width == 0 && frequencies.size() > 1) {
        channel_width = (highest - lowest) / static_cast<double>(frequencies.size() - 1);
    }
}

double DispersedBand::smearing(double dm) const {
    return dispersion_smearing(std::abs(dm - coherent_dm), (lowest + highest) / 2, channel_width, constant) / tsamp;
}

Count GridRule::downsampling(const DispersedBand& band, double dm) const {
    const double longest = std::min(resolution * band.smearing(std::max(dm, band.coherent_dm)), 0x1p30);
    Count factor = least_downsampling;
    while (static_cast<double>(2 * factor) <= longest) factor *= 2;
    // All channels stay on the device for the length of a sweep, in one buffer. An ordinary card allows 1.5 to 2 GiB
    // for that. The limit is the same on every device, so that all find the same candidates.
    constexpr double most_sweep_bytes = 1.25 * (1 << 30);
    const double sweep_bytes = std::min(band.sweep(dm), 0x1p40) * static_cast<double>(band.frequencies.size()) * 4;
    while (resolution > 0 && sweep_bytes / static_cast<double>(factor) > most_sweep_bytes) factor *= 2;
    return factor;
}

double GridRule::next_trial(const DispersedBand& band, double dm) const {
    const double in_channel = band.smearing(band.coherent_dm + 1);
    // The rule takes the sweep to be linear in frequency, which falls far short of it in a band of an octave or more.
    // So the true sweep is used once it is a tenth longer; narrower bands keep exactly the grid that Heimdall has.
    const double linear_sweep = in_channel * (1 + (band.highest - band.lowest) / band.channel_width);
    const double across_band = std::max(linear_sweep, band.sweep(1) / 1.1) / 4;
    const double a2 = in_channel * in_channel;
    const double b2 = across_band * across_band;
    const double sample = std::hypot(static_cast<double>(downsampling(band, dm)), pulse_width / band.tsamp);
    const double growth = tolerance * tolerance;
    const double away = std::abs(dm - band.coherent_dm);
    const double allowed = (growth - 1) * sample * sample + growth * a2 * away * away;
    const double further = (b2 * away + std::sqrt((a2 + b2) * allowed - a2 * b2 * away * away)) / (a2 + b2);
    // Towards the coherent DM the steps are as long as they are away from it, so that none leaps over it.
    return dm < band.coherent_dm ? dm + (further - away) : band.coherent_dm + further;
}

}  // namespace skymill
