#pragma once

#include <string>
#include <vector>

#include "core/count.h"

namespace skymill {

/// A named dimension with a coordinate at each index.
struct Axis {
    std::string name;
    Count length = 1;
    std::string unit;  ///< Empty where the coordinates are only indices.
    double origin = 0;
    double step = 1;
    std::vector<double> values;       ///< Irregular coordinates; they take the place of `origin` and `step`.
    std::vector<std::string> labels;  ///< A name for each index, or none.

    double at(Count index) const { return values.empty() ? origin + step * static_cast<double>(index) : values[index]; }
    std::vector<double> coordinates() const;

    Axis sliced(Range range) const;
    Axis picked(const std::vector<Count>& indices) const;
    /// `count` windows that start every `stride` indices, each at the coordinate of its start.
    Axis strided(Count stride, Count count) const;

    friend bool operator==(const Axis&, const Axis&) = default;
};

/// "time 288000 x beam 48"
std::string describe_shape(const std::vector<Axis>& axes);

std::vector<Count> lengths_of(const std::vector<Axis>& axes);

}  // namespace skymill
