#pragma once

#include "support/pipeline.h"

namespace skymill::test {

/// Every test transforms this many points, since each length costs a compilation.
inline constexpr Count series_length = 16384;
inline constexpr double series_seconds = 16.384;

/// Adds to one channel a train of boxcar pulses whose S/N, over all of them, is `snr` in noise of 1.
void add_pulses(Samples& samples, Count beam, double period, double duty, double snr);
/// Adds a sine of `cycles` turns in the recording.
void add_tone(Samples& samples, Count beam, double cycles, double amplitude);
/// Adds a random walk, whose power falls as 1 / f^2, to each beam.
void add_red_noise(Samples& samples, unsigned seed, float step);

}  // namespace skymill::test
