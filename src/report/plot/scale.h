#pragma once

#include <limits>
#include <string>
#include <vector>

namespace skymill::plot {

inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// Empty until a finite value is included.
struct Interval {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();

    bool empty() const { return !(low <= high); }
    double width() const { return high - low; }
    /// Ignores a value that is not finite.
    void include(double value);
};

/// One direction of a panel, or the range of its colours.
struct Scale {
    std::string name;
    std::string unit;
    Interval range;
    bool logarithmic = false;
    bool whole_numbers = false;
    /// Whether the ticks have numbers and the scale its caption; not where a neighbouring panel shows them.
    bool labelled = true;
    /// Shown in place of the numbers 0, 1, 2...
    std::vector<std::string> names;

    /// 0 at the low end and 1 at the high end. On a logarithmic scale, what is not positive is far below 0.
    double share(double value) const;
    /// A copy whose range can be drawn, even where this one is empty, a single value, or wrong for logarithms.
    Scale usable() const;
    /// A copy that is widened at each end by a share of its length.
    Scale padded(double below, double above) const;
    Scale unlabelled() const;
};

struct Ticks {
    std::vector<double> major;
    std::vector<std::string> labels;
    std::vector<double> minor;
    /// Name and unit, with any offset and power of ten that were taken out of the labels.
    std::string caption;
};

/// Round values of a usable scale, no more than about `most`.
Ticks round_ticks(const Scale& scale, int most);

}  // namespace skymill::plot
