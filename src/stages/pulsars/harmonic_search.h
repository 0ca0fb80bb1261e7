#pragma once

#include <span>
#include <vector>

#include "core/axis.h"
#include "stages/pulsars/peaks.h"

namespace skymill {

/// The sums that a Fourier search makes in one spectrum. A sum of H harmonics is named by the entry of its highest, and
/// takes harmonic j from the entry nearest to j / H of that. Level l has the sums of 2^l harmonics.
struct HarmonicSearch {
    /// `frequencies` starts at 0 Hz. Only fundamentals between the two periods are searched.
    HarmonicSearch(const Axis& frequencies, Count entries_per_bin, Count most_harmonics, double shortest_period,
                   double longest_period);

    /// For each level, the entries that are tried as the highest harmonic.
    std::vector<Range> levels;
    double hertz_per_entry;
    /// The width of a Fourier bin and the rate of the samples, in Hz.
    double resolution;
    double sampling;

    Count most_harmonics() const { return Count{1} << (levels.size() - 1); }
    /// How many sums it makes, each of which counts as a trial.
    double sums() const;
    /// For each level, the summed power that has a significance of `sigma`.
    std::vector<float> least_powers(const Significance& noise, double sigma) const;
    /// The peak that these powers make, with its frequency and significance.
    Peak peak(Count highest_entry, std::vector<float> powers, const Significance& noise) const;

    /// Searches one whitened spectrum on the host, as `harmonics` does on the device. Returns, strongest first, up to
    /// `most` of the sums that pass `sigma`, exceed both their neighbours and are not subharmonics.
    std::vector<Peak> find_peaks(std::span<const float> spectrum, const Significance& noise, double sigma,
                                 Count most) const;
};

/// Whether the fundamental of `peak` is only a fraction of a true frequency, by the rule of harmonic_sums.cl.
bool is_subharmonic(const Peak& peak);

}  // namespace skymill
