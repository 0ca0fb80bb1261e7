#pragma once

#include <complex>
#include <functional>

#include "stages/folding/fold_cube.h"

namespace skymill {

/// A Gaussian pulse that is matched to a fold.
struct PulseMatch {
    /// Its centre and its full width at half maximum, in turns.
    double phase = 0;
    double width = 0;
    /// The S/N of the matched filter, against the noise that the fold itself shows at each harmonic.
    double snr = 0;
};

/// What the matched filter gives for one row.
struct RowResponse {
    /// The filter's output, and its first and second derivatives by the phase. They add up to the whole fold's, whose
    /// output is its S/N.
    double value = 0;
    double slope = 0;
    double curvature = 0;
    /// The row's share of the samples, which is also the variance of `value`.
    double share = 0;
};

/// The Fourier coefficients of a set of profiles, in which they can be turned by any angle and weighted by their noise.
class HarmonicRows {
public:
    HarmonicRows() = default;
    HarmonicRows(const ProfileSet& profiles, double most_harmonics);

    Count size() const { return std::ssize(positions_); }
    const std::vector<double>& positions() const { return positions_; }
    /// The white noise of one sample.
    double sample_noise() const { return std::sqrt(white_ / samples_); }
    /// The narrowest pulse that can be told from a narrower one, in turns.
    double least_width() const;

    /// Turns each row earlier by its `delays`, in turns, from where it was at first.
    void align(std::span<const double> delays);
    /// Measures the noise of each harmonic again, from how the rows differ as they are now aligned.
    void measure_noise();
    /// Takes for each harmonic the greater of its own noise and that of `other`, a set from the same fold.
    void add_noise_of(const HarmonicRows& other);

    /// The best pulse of this width, or of any.
    PulseMatch match(double width) const;
    PulseMatch best_match() const;
    /// The filter's output without the harmonics that `is_shared` picks by their numbers, and the share of it that is
    /// left.
    RowResponse response_without(const PulseMatch& pulse, const std::function<bool(Count)>& is_shared) const;
    /// The significance of the power in the harmonics that are no multiples of `factor`, and its share of all the
    /// power.
    std::pair<double, double> power_between(const PulseMatch& pulse, Count factor) const;
    std::vector<RowResponse> responses(const PulseMatch& pulse) const;
    /// The variance of the whole fold's `slope`.
    double slope_variance(const PulseMatch& pulse) const;
    /// Each row through the filter for `width`, at phases that are at most a quarter of that apart.
    std::vector<std::vector<float>> filtered(double width) const;

private:
    using Complex = std::complex<double>;

    /// One for each harmonic that the pulse has. They give noise a variance of 1.
    std::vector<double> weights(double width) const;
    /// The filter's output for one row or for their sum, at evenly spaced phases.
    static std::vector<float> filter(const Complex* harmonics, std::span<const double> weights, double width);
    const Complex* row(Count index) const { return &rows_[index * harmonics_]; }
    /// The noise power of each harmonic, from how the rows differ from `amplitudes` times their sum.
    std::vector<double> scatter(const std::vector<double>& amplitudes) const;
    std::vector<double> scatter_of_varying_source(double white) const;

    /// Index k is harmonic k + 1.
    Count harmonics_ = 0;
    std::vector<double> positions_;
    std::vector<double> shares_;
    std::vector<double> delays_;
    std::vector<Complex> rows_;
    std::vector<Complex> sum_;
    /// The expected power of the noise in `sum_`.
    std::vector<double> noise_;
    double white_ = 0;
    double samples_ = 0;
};

}  // namespace skymill
