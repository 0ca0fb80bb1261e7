// The significance of summed Fourier powers, as in Ransom, Eikenberry & Middleditch 2002 (AJ 124, 1788): the chance of
// one sum is a regularised incomplete gamma function. It is multiplied by the number of trials, which overstates the
// chance a little since neighbouring sums are not independent, and is quoted as the Gaussian sigma with the same tail.

#include "stages/pulsars/significance.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace skymill {
namespace {

constexpr double precision = 1e-13;
constexpr double most_log_chance_of_peak = -5;

/// std::lgamma writes to a global variable, so it is not safe in threads.
double log_gamma(double value) {
    int sign = 0;
    return lgamma_r(value, &sign);
}

double log_gaussian_density(double sigma) {
    return -(sigma * sigma + std::log(2 * std::numbers::pi)) / 2;
}

/// The series for the lower incomplete gamma function, without its leading factor.
double lower_series(double shape, double sum) {
    double term = 1 / shape;
    double total = term;
    for (double divisor = shape + 1; term > total * precision; ++divisor) {
        term *= sum / divisor;
        total += term;
    }
    return total;
}

/// Legendre's continued fraction for the upper incomplete gamma function, without its leading factor, evaluated by
/// Lentz's method. It converges quickly for `sum > shape + 1`.
double upper_fraction(double shape, double sum) {
    double denominator = sum + 1 - shape;
    double value = denominator;
    double forward = denominator;
    double backward = 0;
    for (double level = 1, change = 0; std::abs(change - 1) > precision; ++level) {
        const double numerator = level * (shape - level);
        denominator += 2;
        backward = 1 / (denominator + numerator * backward);
        forward = denominator + numerator / forward;
        change = forward * backward;
        value *= change;
    }
    return 1 / value;
}

}  // namespace

double log_gamma_tail(double shape, double sum) {
    if (sum <= 0) return 0;
    const double log_factor = shape * std::log(sum) - sum - log_gamma(shape);
    if (sum <= shape + 1) return std::log1p(-std::exp(log_factor) * lower_series(shape, sum));
    return log_factor + std::log(upper_fraction(shape, sum));
}

double gamma_quantile(double shape, double log_chance) {
    double low = 0;
    double high = 2 * (shape - log_chance) + 2;
    while (log_gamma_tail(shape, high) > log_chance) high *= 2;
    while (high - low > high * 1e-10) {
        const double middle = (low + high) / 2;
        (log_gamma_tail(shape, middle) > log_chance ? low : high) = middle;
    }
    return high;
}

double log_gaussian_tail(double sigma) {
    if (sigma < 30) return std::log(std::erfc(sigma / std::numbers::sqrt2) / 2);
    // Beyond about 37 sigma erfc underflows, and from 30 on the asymptotic series is accurate to 10^-7.
    const double small = 1 / (sigma * sigma);
    return log_gaussian_density(sigma) + std::log((1 - small + 3 * small * small) / sigma);
}

double gaussian_sigma(double log_chance) {
    if (log_chance >= -std::numbers::ln2) return 0;
    // Newton's method; the tail's logarithm is concave, so the steps fall steadily from this upper bound.
    double sigma = std::sqrt(-2 * log_chance);
    for (int turn = 0; turn < 20; ++turn) {
        const double log_tail = log_gaussian_tail(sigma);
        const double slope = sigma < 1000 ? std::exp(log_gaussian_density(sigma) - log_tail) : sigma;
        const double step = (log_chance - log_tail) / slope;
        sigma -= step;
        if (step < 1e-7) break;
    }
    return std::max(sigma, 0.0);
}

double sigma_after_trials(double log_expected) {
    return log_expected < -std::numbers::ln2 ? gaussian_sigma(log_expected) : -std::numbers::ln2 - log_expected;
}

double log_expected_at(double sigma) {
    return sigma > 0 ? log_gaussian_tail(sigma) : -std::numbers::ln2 - sigma;
}

double Significance::log_chance(double power, double harmonics) const {
    return log_gamma_tail(averaged * harmonics, averaged * power);
}

double Significance::sigma(double power, double harmonics) const {
    return sigma_after_trials(log_chance(power, harmonics) + std::log(trials));
}

double Significance::power_for(double sigma, double harmonics) const {
    // However few the trials are, a peak is something that noise seldom gives.
    const double log_chance = std::min(log_expected_at(sigma) - std::log(trials), most_log_chance_of_peak);
    return gamma_quantile(averaged * harmonics, log_chance) / averaged;
}

}  // namespace skymill
