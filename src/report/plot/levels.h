#pragma once

#include <span>

#include "report/plot/scale.h"

/// Robust statistics. Values that are not finite are left out.
namespace skymill::plot {

/// The quantile of `values` at each of `shares`, which must be in rising order; NaN if there are no values.
std::vector<double> quantiles(std::span<const double> values, const std::vector<double>& shares);
double median(std::span<const double> values);

struct Spread {
    double middle = missing;
    /// The standard deviation of Gaussian noise with the same quartiles.
    double sigma = missing;
};
Spread spread(std::span<const double> values);

Interval extent(std::span<const double> values);

/// Limits for colours that show the bulk of `values`, however wild a few are. The scale is logarithmic if they are
/// positive and the bulk covers several decades.
Scale colour_scale(std::span<const double> values, std::string name, std::string unit = "");

/// Limits for a line that show all of `values`. The scale is logarithmic if they are positive and a linear one would
/// flatten most of them.
Scale line_scale(std::span<const double> values, std::string name, std::string unit = "");

}  // namespace skymill::plot
