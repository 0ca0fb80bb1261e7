#pragma once

namespace skymill {

// The sum of n noise powers of mean 1 follows a gamma distribution of shape n. Chances are natural logarithms, since
// those of bright pulsars are far below the smallest double.

/// The chance that such a sum reaches `sum`. `shape` need not be whole.
double log_gamma_tail(double shape, double sum);
/// The sum that is reached with the chance `log_chance`.
double gamma_quantile(double shape, double log_chance);

/// The chance that a standard Gaussian exceeds `sigma`.
double log_gaussian_tail(double sigma);
/// The inverse, but 0 for a chance of a half or more.
double gaussian_sigma(double log_chance);

/// The significance of a peak of which noise gives `e^log_expected` in a whole search. It is the Gaussian sigma of that
/// chance. Where there is none, at -n, noise gives `e^n / 2` such peaks; so weak peaks stay in order.
double sigma_after_trials(double log_expected);
/// The inverse.
double log_expected_at(double sigma);

/// The noise against which a search judges its harmonic sums.
struct Significance {
    /// How many independent powers each value of the spectrum is the mean of.
    double averaged = 1;
    /// How many sums the whole search looks at.
    double trials = 1;

    /// The chance that one sum of `harmonics` values reaches `power`.
    double log_chance(double power, double harmonics) const;
    /// The chance that any of the trials does, as in `sigma_after_trials`.
    double sigma(double power, double harmonics) const;
    double power_for(double sigma, double harmonics) const;
};

}  // namespace skymill
