#include "stages/basic/axis_range.h"

#include <cmath>
#include <optional>

#include "core/quantity.h"

namespace skymill {
namespace {

/// One end of a range.
struct Bound {
    std::optional<Count> index;
    std::optional<Quantity> coordinate;
};

Bound bound_of(const Setting& range, std::string_view key) {
    const Setting* given = range.find(key);
    if (given == nullptr || !given->given()) return {};
    const Quantity quantity = given->as(parse_quantity);
    if (quantity.dimension == Dimension::share) given->reject("give an index, or a coordinate with its unit");
    if (quantity.dimension != Dimension::none) return {std::nullopt, quantity};
    if (quantity.value < 0 || quantity.value != std::floor(quantity.value)) {
        given->reject(
            fmt::format("'{}' is not an index, which counts from 0; for a coordinate, add its unit", given->text));
    }
    return {static_cast<Count>(std::min(quantity.value, 0x1p58)), std::nullopt};
}

std::optional<double> coordinate_on(const Axis& axis, const Setting& range, const Bound& bound) {
    if (!bound.coordinate) return std::nullopt;
    if (axis.unit.empty()) fail("the axis '{}' has no coordinates; give indices, as bare numbers", axis.name);
    const Quantity unit = unit_quantity(axis.unit);
    if (unit.dimension != bound.coordinate->dimension) {
        range.reject(fmt::format("wrong unit for the axis '{}', which is in {}", axis.name, axis.unit));
    }
    return bound.coordinate->value / unit.value;
}

/// The first index in [0, length] at which `reached`, which never turns false again, is true.
template <typename Predicate>
Count first_where(Count length, Predicate reached) {
    Count low = 0;
    while (low < length) {
        const Count middle = low + (length - low) / 2;
        if (reached(middle))
            length = middle;
        else
            low = middle + 1;
    }
    return low;
}

}  // namespace

void check_axis_range(const Setting& range) {
    range.map({"from", "to"});
    const Bound from = bound_of(range, "from");
    const Bound to = bound_of(range, "to");
    if (to.index && *to.index <= from.index.value_or(0)) range.reject("the range is empty; 'to' is not included");
}

std::vector<Range> indices_in(const Axis& axis, const Setting& range) {
    check_axis_range(range);
    const Bound from = bound_of(range, "from");
    const Bound to = bound_of(range, "to");
    const double start = coordinate_on(axis, range, from).value_or(-INFINITY);
    const double stop = coordinate_on(axis, range, to).value_or(INFINITY);
    // A coordinate that a user types is meant to be the axis's own, although the two are rounded differently.
    const double direction = start <= stop ? 1 : -1;
    const double slack = axis.values.empty() ? 1e-6 * std::abs(axis.step) : 1e-12 * std::abs(axis.values[0]);
    const auto past = [&](Count index, double bound) { return direction * (axis.at(index) - bound) >= -slack; };

    std::vector<Range> runs;
    if (!axis.values.empty()) {
        for (Count i = 0; i < axis.length; ++i) {
            if (!past(i, start) || past(i, stop)) continue;
            if (runs.empty() || runs.back().end() != i) runs.push_back({i, 0});
            ++runs.back().count;
        }
    } else {
        const bool forward = direction * axis.step > 0;
        const auto edge = [&](double bound) {
            return first_where(axis.length, [&](Count i) { return past(i, bound) == forward; });
        };
        runs.push_back(forward ? between(edge(start), edge(stop)) : between(edge(stop), edge(start)));
    }
    for (Range& run : runs) run = overlap(run, between(from.index.value_or(0), to.index.value_or(axis.length)));
    std::erase_if(runs, [](Range run) { return run.empty(); });
    if (runs.empty()) {
        fail("the range holds none of the {} entries of '{}', which go from {:g} to {:g} {}", axis.length, axis.name,
             axis.at(0), axis.at(axis.length - 1), axis.unit);
    }
    return runs;
}

}  // namespace skymill
