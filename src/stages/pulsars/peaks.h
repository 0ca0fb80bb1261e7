#pragma once

#include <vector>

#include "candidates/row_format.h"
#include "stages/pulsars/significance.h"

namespace skymill {

/// A harmonic sum that stands above the noise.
struct Peak {
    double frequency = 0;  ///< The frequency of the fundamental, in Hz.
    double sigma = 0;
    double dm = not_measured;
    /// The distance to the nearest other DM trial; NaN where there is none.
    double dm_step = not_measured;
    double acceleration = 0;
    double beam = 0;
    /// The width of a Fourier bin, in Hz.
    double resolution = 0;
    /// The rate of the samples, in Hz; 0 where unknown.
    double sampling = 0;
    Significance noise;
    /// The power of each harmonic that was summed, the fundamental first. Their number is a power of two.
    std::vector<float> powers;

    double power() const;
    double harmonics() const { return static_cast<double>(powers.size()); }
};

/// Orders peaks by falling sigma. Ties are broken, so the order does not depend on how they came.
bool is_stronger_peak(const Peak& a, const Peak& b);
/// Sorts `peaks` in that order, keeps the first `most`, and returns how many it dropped.
Count keep_strongest_peaks(std::vector<Peak>& peaks, Count most);

/// What `harmonics` found in one time resolution, as it is handed to `sift` in a table of the kind `fourier_peaks`.
struct PeakList {
    static TableSchema schema();
    static PeakList of(const Table& table);
    /// Its array `powers` has room for `most_harmonics` in each row.
    Table table(Count most_harmonics) const;

    std::vector<Peak> peaks;
    /// What all of the peaks share, as in Peak.
    double resolution = 0;
    double sampling = 0;
    Significance noise;
    /// The sigma that they passed.
    double threshold = 0;
    /// The range of the trials; NaN if the spectra have no axis `dm`.
    double dm_lowest = not_measured;
    double dm_highest = not_measured;
};

}  // namespace skymill
