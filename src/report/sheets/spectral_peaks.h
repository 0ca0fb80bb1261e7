#pragma once

#include <span>
#include <vector>

#include "core/count.h"

namespace skymill::report {

/// How far each bin of a power spectrum lies above the running median, in units of the noise; NaN where it is missing.
/// It guides the eye and ranks spectra. It is not a significance: the noise is measured, and taken to be Gaussian
/// after a cube root, as a sum of powers nearly is.
std::vector<double> heights_above_floor(std::span<const double> spectrum);

/// The bins of up to `most` peaks, highest first, that noise of so many bins would seldom reach.
std::vector<Count> standing_peaks(std::span<const double> heights, Count most);

}  // namespace skymill::report
