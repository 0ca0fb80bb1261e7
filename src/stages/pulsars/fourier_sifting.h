#pragma once

#include "stages/pulsars/sifting.h"
#include "stages/pulsars/spectral_lines.h"

namespace skymill {

/// Whether `other` is at `multiple` times the frequency of `source`, as far as a Fourier search can tell.
bool is_multiple(const Peak& source, const Peak& other, double multiple);

/// The fewest sources that explain the Fourier peaks of one beam, which come strongest first.
std::vector<SiftedSource> sift_fourier_peaks(std::span<const Peak* const> peaks, const SpectralLines& lines,
                                             const SiftRules& rules);

}  // namespace skymill
