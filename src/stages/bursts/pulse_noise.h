#pragma once

#include "stages/bursts/pulse_profile.h"

namespace skymill {

/// Gives each sub-band of a waterfall whose noise is not known a level of 0 and unit noise.
void standardise(Waterfall& waterfall);

/// Bright pulses that fill much of the time count as noise when a channel is normalised. Once they are masked, this
/// levels the sub-bands that are left clearly too quiet, and gives them the weight that they deserve.
void restore_quiet_sub_bands(Waterfall& waterfall);

/// Weights down the sub-bands that are noisier than the rest in sums of `width` pixels.
void weigh_sub_bands(Waterfall& waterfall, Count width);

/// What a boxcar stands on.
struct Background {
    /// For each sample.
    double level = 0;
    /// How much noisier the boxcar is than white noise of unit variance would make it.
    double noise = 1;
    /// The most that it may be, where the profile is too short to show it; else 0.
    double most_noise = 0;

    double snr(const PixelSum& tally) const { return tally.snr(level) / noise; }
};

/// Measured on the rest of the profile. With `normalized`, the noise is taken to be 1 unless it clearly is not.
Background background_of(const PulseProfile& profile, Range boxcar, bool normalized);

}  // namespace skymill
