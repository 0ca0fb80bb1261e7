#pragma once

#include <vector>

#include "core/count.h"

namespace skymill {

/// Bins below this have too few neighbours on their low side for their noise to be known. They are never searched.
inline constexpr Count first_whitened_bin = 6;
inline constexpr Count narrowest_noise_block = 8;
inline constexpr Count default_noise_block = 256;

/// The edges of the blocks of bins in which the noise of a spectrum is measured, from `first_whitened_bin` to `bins`.
/// Blocks grow in proportion to frequency, so that they follow red noise, until they are `widest`. `bins`
/// must be at least `first_whitened_bin + narrowest_noise_block`.
std::vector<Count> noise_block_edges(Count bins, Count widest);

}  // namespace skymill
