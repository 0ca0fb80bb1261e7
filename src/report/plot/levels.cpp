#include "report/plot/levels.h"

#include <algorithm>
#include <cmath>

namespace skymill::plot {

std::vector<double> quantiles(std::span<const double> values, const std::vector<double>& shares) {
    std::vector<double> finite;
    finite.reserve(values.size());
    std::ranges::copy_if(values, std::back_inserter(finite), [](double value) { return std::isfinite(value); });
    std::vector<double> found(shares.size(), missing);
    if (finite.empty()) return found;
    auto settled = finite.begin();
    for (std::size_t i = 0; i < shares.size(); ++i) {
        const auto place = finite.begin() + std::lround(shares[i] * static_cast<double>(finite.size() - 1));
        std::nth_element(settled, place, finite.end());
        found[i] = *place;
        settled = place;
    }
    return found;
}

double median(std::span<const double> values) {
    return quantiles(values, {0.5})[0];
}

Spread spread(std::span<const double> values) {
    const std::vector<double> quartiles = quantiles(values, {0.25, 0.5, 0.75});
    return {quartiles[1], (quartiles[2] - quartiles[0]) / 1.349};
}

Interval extent(std::span<const double> values) {
    Interval all;
    for (const double value : values) all.include(value);
    return all;
}

Scale colour_scale(std::span<const double> values, std::string name, std::string unit) {
    const std::vector<double> at = quantiles(values, {0.005, 0.1, 0.9, 0.995});
    Scale scale{std::move(name), std::move(unit)};
    const double bulk = at[2] - at[1];
    if (at[0] > 0 && at[2] > 100 * at[1]) {
        scale.range = {at[0], at[3]};
        scale.logarithmic = true;
    } else if (bulk > 0) {
        scale.range = {std::max(at[0], at[1] - bulk), std::min(at[3], at[2] + 1.5 * bulk)};
    } else {
        scale.range = at[3] > at[0] ? Interval{at[0], at[3]} : extent(values);
    }
    return scale.usable();
}

Scale line_scale(std::span<const double> values, std::string name, std::string unit) {
    Scale scale{std::move(name), std::move(unit), extent(values)};
    Interval positive;
    std::size_t zeros = 0;
    for (const double value : values) {
        if (value > 0) positive.include(value);
        zeros += value == 0 ? 1 : 0;
    }
    // A few dead channels do not rule out logarithms; the line then leaves the panel at the bottom.
    if (scale.range.low >= 0 && zeros * 5 <= values.size() && scale.range.high > 30 * median(values)) {
        scale.range = {std::max(positive.low, median(values) * 1e-3), positive.high};
        scale.logarithmic = true;
    }
    return scale.padded(0.05, 0.05);
}

}  // namespace skymill::plot
