#pragma once

#include <algorithm>
#include <vector>

namespace skymill {

/// The middle value, or the upper of the two. There must be one, and no NaN.
inline double upper_median(std::vector<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

}  // namespace skymill
