#pragma once

#include <vector>

#include "core/count.h"

namespace skymill {

/// The sum of the samples that fell in a phase bin, and how many they were.
struct FoldCell {
    float sum = 0;
    float count = 0;
};

/// A recording folded at one period and DM.
struct FoldCube {
    Count bins = 0;
    /// How many periods the recording lasts.
    double turns = 0;
    /// The middle of each sub-integration, as a share of the recording.
    std::vector<double> subints;
    /// The mean delay of each sub-band, as a share of the delay across the band.
    std::vector<double> subbands;
    /// [subint][subband][bin]
    std::vector<FoldCell> cells;
};

/// Corrections are in turns: by how much the pulse comes later at the end of the recording than at its start (drift),
/// and at the bottom of the band than at the top (sweep).
struct RefineRange {
    double most_drift = 0;
    double least_sweep = 0;
    double most_sweep = 0;
};

struct RefinedFold {
    double drift = 0;
    double sweep = 0;
    /// The S/N of the best boxcar, against the noise of the other bins; NaN if nothing was folded or nothing varies.
    double snr = 0;
    /// The width of that boxcar, in turns.
    double width = 0;
    /// Each profile is in units of its own noise, with the off-pulse level at 0; NaN where no sample fell.
    std::vector<float> profile;
    std::vector<float> phase_time;
    std::vector<float> phase_frequency;
    /// The S/N at each of `curve_sweeps`.
    std::vector<float> curve;
};

/// Finds the corrections that give the highest S/N, by rotating sub-integrations and sub-bands in phase.
RefinedFold refine_fold(FoldCube cube, const RefineRange& range, const std::vector<double>& curve_sweeps);

}  // namespace skymill
