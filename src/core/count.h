#pragma once

#include <algorithm>
#include <cstdint>

namespace skymill {

/// Every length, index, offset and byte size.
using Count = std::int64_t;

/// The length of a pipe until it ends. Larger than any real length, so `std::min` does the right thing with it.
inline constexpr Count unknown_length = Count{1} << 60;

constexpr Count ceil_div(Count value, Count divisor) {
    return (value + divisor - 1) / divisor;
}

constexpr Count round_up(Count value, Count multiple) {
    return ceil_div(value, multiple) * multiple;
}

/// How many windows of `length`, `step` apart, lie wholly within `total` samples.
constexpr Count whole_windows(Count total, Count length, Count step) {
    return total < length ? 0 : (total - length) / step + 1;
}

/// Consecutive indices.
struct Range {
    Count first = 0;
    Count count = 0;

    constexpr Count end() const { return first + count; }
    constexpr bool empty() const { return count <= 0; }
    friend constexpr bool operator==(Range, Range) = default;
};

constexpr Range between(Count first, Count end) {
    return {first, std::max<Count>(end - first, 0)};
}

constexpr Range overlap(Range a, Range b) {
    return between(std::max(a.first, b.first), std::min(a.end(), b.end()));
}

/// The smallest range that holds both.
constexpr Range hull(Range a, Range b) {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    return between(std::min(a.first, b.first), std::max(a.end(), b.end()));
}

}  // namespace skymill
