#pragma once

#include <span>

#include "stages/bursts/pulse_catalogue.h"

namespace skymill {

/// An impulse that `flag` masks is no longer than this many samples.
inline constexpr Count longest_impulse = 32;

/// Makes a pulse of each impulse that begins within `starts` and passes the threshold. `sums` is the stream of
/// Processing::impulses for one beam, from sample `first` on.
std::vector<FoundPulse> impulses_in(std::span<const float> sums, Count first, Range starts, const BurstSearch& search);

}  // namespace skymill
