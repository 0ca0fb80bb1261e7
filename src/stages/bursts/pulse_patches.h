#pragma once

#include <span>

#include "stages/bursts/pulse_noise.h"

namespace skymill {

/// The run of sub-bands `within` a spectrum that has the highest S/N above `level`, and that S/N in white noise.
struct Patch {
    Range band;
    double snr = 0;
};
Patch brightest_patch(const std::vector<PixelSum>& spectrum, Range within, double level);

/// What an ideal filter gets from all of them.
double snr_of(std::span<const Patch> patches);

/// The sum of some of a band's `sub_bands`, without the brightest fortieth of that band, which is as wide as most
/// transmitters.
PixelSum without_brightest(std::vector<PixelSum> lit, Count sub_bands, double level);

/// The patches in which a pulse is surely seen, besides its `brightest`. There are none if a transmitter could account
/// for them.
std::vector<Patch> other_patches(const std::vector<PixelSum>& spectrum, Range brightest, const Background& background);

/// Scales each sub-band so that the waterfall's profile is a matched filter for the pulse's patches, and empties the
/// rest. The first patch is the brightest. Returns what each sub-band then adds to the pulse's chi-squared.
std::vector<double> weigh_patches(Waterfall& waterfall, const std::vector<PixelSum>& spectrum,
                                  const std::vector<Patch>& patches, const Background& background);

}  // namespace skymill
