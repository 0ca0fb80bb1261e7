#pragma once

#include <span>
#include <vector>

namespace skymill {

/// The mean of n noise powers has a variance of 1 / n about a level of 1, and its cube root is very nearly Gaussian
/// (Wilson and Hilferty 1931). Noise that the channels share averages down less, and is treated as a mean of
/// fewer powers.
struct PowerNoise {
    /// In units of the squared level.
    double variance = 1;

    /// The power, in units of the level, that is as rare as `sigma` is in a Gaussian. `sigma_of` is the inverse.
    double power_at(double sigma) const;
    double sigma_of(double power) const;
};

/// The noise of a stretch of spectrum. It is taken from the quartiles, so that a few strong lines do not affect it.
struct Scatter {
    /// Both are NaN where too few of `powers` are present.
    explicit Scatter(std::span<const float> powers);

    double level;
    double variance;
};

/// The lower median of the values that are not NaN; NaN if there are none.
double median_of_present(std::vector<float> values);

}  // namespace skymill
