#pragma once

#include <vector>

#include "candidates/row_format.h"
#include "stages/pulsars/significance.h"

namespace skymill {

/// Fast folding limits each Fourier bin to this many times the noise power. That leaves a pulse whole up to an S/N of
/// about 5 over the root of its duty cycle.
inline constexpr double most_ffa_line_power = 50;

/// A harmonic sum, or a boxcar on a fast fold, that stands above the noise.
struct Peak {
    double frequency = 0;  ///< The frequency of the fundamental, in Hz.
    double sigma = 0;
    double dm = not_measured;
    /// The distance to the nearest other DM trial; NaN where there is none.
    double dm_step = not_measured;
    /// In m/s^2 and m/s^3, positive away from us.
    double acceleration = 0;
    double jerk = 0;
    /// For a peak of `fdas`: the part of the recording that showed it, in seconds from its start. Frequency and
    /// acceleration are those at its middle. Other peaks have NaN.
    double span_start = not_measured;
    double span_length = not_measured;
    double beam = 0;
    /// The width of a Fourier bin, in Hz.
    double resolution = 0;
    /// The rate of the samples, in Hz; 0 where unknown.
    double sampling = 0;
    Significance noise;
    /// The power of each harmonic that was summed, the fundamental first. Their number is a power of two.
    /// A fast fold has none.
    std::vector<float> powers;
    /// A fast fold's S/N, and the width of its boxcar in turns.
    double snr = not_measured;
    double duty = not_measured;
    /// The span of DM trials whose weaker peaks it stands for; see PeakStore.
    Count hits = 1;

    bool is_fold() const { return powers.empty(); }
    bool is_chirp() const { return span_length > 0; }
    /// How far its frequency strays from that at the middle, as a share of it, within `seconds` of the middle.
    double excursion(double seconds) const;
    double power() const;
    double harmonics() const { return static_cast<double>(powers.size()); }
};

/// Orders peaks by falling sigma. Ties are broken, so the order does not depend on how they came.
bool is_stronger_peak(const Peak& a, const Peak& b);
/// The peaks in that order.
std::vector<const Peak*> strongest_first(const std::vector<Peak>& peaks);
/// Sorts `peaks` in that order, keeps the first `most`, and returns how many it dropped.
Count keep_strongest_peaks(std::vector<Peak>& peaks, Count most);

/// The stage that found some peaks.
enum class PeakSearch { harmonics, ffa, fdas };

/// What a search found in one time resolution, as it is handed to `sift` in a table of the kind `fourier_peaks` or
/// `ffa_peaks`.
struct PeakList {
    static TableSchema schema(PeakSearch search);
    static PeakList of(const Table& table);
    /// Its array `powers` has room for `most_harmonics` in each row. Fast folds have no such array.
    Table table(Count most_harmonics) const;

    PeakSearch search = PeakSearch::harmonics;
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
    Count beams = 1;
};

}  // namespace skymill
