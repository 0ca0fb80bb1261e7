#pragma once

#include "stages/folding/fold_fit.h"

namespace skymill {

/// A fold as the result shows it.
struct FoldProfiles {
    /// The S/N of the best boxcar on the pulse, against the noise of the other bins; NaN if nothing was folded or
    /// nothing varies.
    double snr = 0;
    /// The width of that boxcar, in turns.
    double width = 0;
    /// Each profile is in units of its own noise, with the off-pulse level at 0; NaN where no sample fell.
    std::vector<float> profile;
    std::vector<float> phase_time;
    std::vector<float> phase_frequency;
    /// The S/N at each of `curve_sweeps`.
    std::vector<float> curve;
    /// The boxcar's S/N if a sample had a noise of 1. Unlike `snr`, it compares folds of one recording exactly.
    double score = 0;
};

/// The S/N of that boxcar, by which two forms of one fold can be compared.
double boxcar_snr(const FoldCube& cube, const FoldFit& fit);

/// The profiles have `bins`, however many the cube has.
FoldProfiles fold_profiles(const FoldCube& cube, const FoldFit& fit, Count bins,
                           const std::vector<double>& curve_sweeps);

}  // namespace skymill
