#pragma once

#include "stages/pulsars/sifting.h"
#include "stages/pulsars/spectral_lines.h"

namespace skymill {

/// The fewest sources that explain both the Fourier sources and the fast folds of one beam.
std::vector<SiftedSource> sift_with_folds(std::vector<SiftedSource> fourier, std::span<const Peak* const> folds,
                                          const SpectralLines& lines, const SiftRules& rules);

}  // namespace skymill
