#pragma once

#include <limits>
#include <span>
#include <vector>

#include "astro/constants.h"
#include "core/table.h"
#include "stages/pulsars/significance.h"

namespace skymill {

inline constexpr double not_measured = std::numeric_limits<double>::quiet_NaN();

/// A harmonic sum that stands above the noise.
struct Peak {
    double frequency = 0;  ///< Of the fundamental, in Hz.
    double sigma = 0;
    double dm = not_measured;
    /// To the nearest other trial; NaN where there is none.
    double dm_step = not_measured;
    double acceleration = 0;
    double beam = 0;
    /// The width of a Fourier bin, in Hz.
    double resolution = 0;
    /// The rate of the samples, in Hz; 0 where unknown.
    double sampling = 0;
    Significance noise;
    /// Of each harmonic that was summed, the fundamental first.
    std::vector<float> powers;

    double power() const;
    double harmonics() const { return static_cast<double>(powers.size()); }
};

/// Strongest first, with every tie broken.
bool is_stronger_peak(const Peak& a, const Peak& b);

/// The table that `harmonics` gives, and back.
Table peak_table(std::span<const Peak> peaks, Count most_harmonics);
std::vector<Peak> peaks_of(const Table& table);

/// The sums that a search makes in one spectrum. A sum of H harmonics is named by the entry of its highest, and takes
/// harmonic j from the entry nearest to j / H of that.
struct HarmonicSearch {
    /// `frequencies` starts at 0 Hz. Only fundamentals between the two periods are searched.
    HarmonicSearch(const Axis& frequencies, Count entries_per_bin, Count most_harmonics, double shortest_period,
                   double longest_period);

    /// The highest entries that are tried with 1, 2, 4 ... harmonics.
    std::vector<Range> levels;
    double hertz_per_entry;
    double resolution;
    double sampling;

    Count most_harmonics() const { return Count{1} << (levels.size() - 1); }
    double sums() const;
    /// With its frequency, resolution and sigma.
    Peak peak(Count highest_entry, std::vector<float> powers, const Significance& noise) const;
};

constexpr Count harmonic_entry(Count highest_entry, Count harmonic, Count level) {
    return (highest_entry * harmonic + (Count{1} << level) / 2) >> level;
}

}  // namespace skymill
