#pragma once

#include <array>

#include "core/count.h"

namespace skymill {

/// Adds up the `Sums` floats that `terms(i)` gives for each i below `count`. A compiler may not reorder a plain sum, so
/// this keeps several running totals, which it can put into a vector.
template <std::size_t Sums, typename Terms>
std::array<float, Sums> sums_along(Count count, const Terms& terms) {
    constexpr Count lanes = 16;
    std::array<std::array<float, lanes>, Sums> totals{};
    const auto add = [&](Count first, Count lane) {
        const std::array<float, Sums> own = terms(first + lane);
        for (std::size_t k = 0; k < Sums; ++k) totals[k][lane] += own[k];
    };
    Count first = 0;
    for (; first + lanes <= count; first += lanes) {
#pragma GCC unroll 1
        for (Count lane = 0; lane < lanes; ++lane) add(first, lane);
    }
    for (Count lane = 0; first + lane < count; ++lane) add(first, lane);
    std::array<float, Sums> sums{};
    for (std::size_t k = 0; k < Sums; ++k) {
        for (const float total : totals[k]) sums[k] += total;
    }
    return sums;
}

}  // namespace skymill
