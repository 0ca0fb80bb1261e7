// Robust estimates of the level and variance of averaged noise powers. The cube root of such a power is very nearly
// Gaussian (Wilson & Hilferty 1931, PNAS 17, 684), so the median and quartiles of the cube roots give both.

#include "stack/scatter.h"

#include <algorithm>
#include <cmath>

namespace skymill {
namespace {

constexpr double quartile_range_in_sigma = 1.349;
/// Fewer values than this give no useful quartiles.
constexpr std::size_t fewest_powers = 6;

bool is_absent(float value) {
    return std::isnan(value);
}

/// The value that `share` of `values` lie below. It is interpolated at Blom's plotting positions, (i - 3/8) / (n +
/// 1/4), which are nearly unbiased for a Gaussian even when n is small. `values` is left partly sorted.
double quantile(std::vector<float>& values, double share) {
    const double place = share * (static_cast<double>(values.size()) + 0.25) - 0.625;
    const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
    std::ranges::nth_element(values, below);
    return std::lerp(double{*below}, double{*std::min_element(below + 1, values.end())}, place - std::floor(place));
}

}  // namespace

double PowerNoise::power_at(double sigma) const {
    return std::pow(std::max(1 - variance / 9 + sigma * std::sqrt(variance) / 3, 0.0), 3);
}

double PowerNoise::sigma_of(double power) const {
    return (std::cbrt(power) - 1 + variance / 9) * 3 / std::sqrt(variance);
}

Scatter::Scatter(std::span<const float> powers) : level(NAN), variance(NAN) {
    std::vector<float> present(powers.begin(), powers.end());
    std::erase_if(present, is_absent);
    if (present.size() < fewest_powers) return;
    const double middle = std::cbrt(quantile(present, 0.5));
    const double width =
        (std::cbrt(quantile(present, 0.75)) - std::cbrt(quantile(present, 0.25))) / quartile_range_in_sigma;
    if (!(middle > 0)) return;
    // If r is the cube root of the level, then middle = r (1 - variance / 9) and width = r sqrt(variance) / 3. These
    // two are solved for r and the variance.
    const double root = (middle + std::hypot(middle, 2 * width)) / 2;
    level = root * root * root;
    variance = std::pow(3 * width / root, 2);
}

double median_of_present(std::vector<float> values) {
    std::erase_if(values, is_absent);
    if (values.empty()) return NAN;
    const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

}  // namespace skymill
