#include "stages/basic/match_axes.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "stages/basic/aggregate.h"
#include "stages/basic/select.h"

namespace skymill {
namespace {

/// The whole number from 0 up that `value` is, allowing for the rounding of coordinates.
std::optional<Count> as_index(double value) {
    const double nearest = std::round(value);
    if (!(nearest >= 0 && nearest < 0x1p56 && std::abs(value - nearest) < 1e-3)) return std::nullopt;
    return static_cast<Count>(nearest);
}

/// For evenly spaced axes: takes a range of `from`, and averages equal groups of its entries.
std::optional<StreamId> add_range_like(Graph& graph, StreamId input, const Axis& from, const Axis& to) {
    const std::optional<Count> factor = as_index(to.step / from.step);
    if (!factor || *factor == 0) return std::nullopt;
    // A group's coordinate is that of its middle, but along the row axis that of its first entry.
    const double middle = graph.info(input).is_row_axis(from.name) ? 0 : static_cast<double>(*factor - 1) / 2;
    const std::optional<Count> first = as_index((to.origin - from.origin) / from.step - middle);
    if (!first) return std::nullopt;
    const bool endless = to.length == unknown_length;
    if (!endless && to.length > (from.length - *first) / *factor) return std::nullopt;
    const StreamId range = add_slice(graph, input, from.name, {*first, endless ? unknown_length : to.length * *factor});
    return add_aggregate(graph, range, Reduction::mean, {{from.name, *factor}});
}

/// Picks the entries of `from` that have the coordinates of `to`.
std::optional<StreamId> add_entries_like(Graph& graph, StreamId input, const Axis& from, const Axis& to) {
    // Picking keeps an axis's step. Another step means averages, whose coordinates can only match entries by chance.
    if (graph.info(input).is_row_axis(from.name) || to.step != from.step) return std::nullopt;
    std::map<double, Count> index_at;
    for (Count i = 0; i < from.length; ++i) index_at.emplace(from.at(i), i);
    // A range's coordinates are worked out from a new origin, so they may differ in their last bits.
    const double tolerance = 1e-6 * std::abs(from.step);
    std::vector<Count> indices;
    for (const double coordinate : to.coordinates()) {
        const auto found = index_at.lower_bound(coordinate - tolerance);
        if (found == index_at.end() || found->first > coordinate + tolerance) return std::nullopt;
        indices.push_back(found->second);
    }
    return add_pick(graph, input, from.name, indices);
}

}  // namespace

std::optional<StreamId> add_matching_axes(Graph& graph, StreamId input, const std::vector<Axis>& axes) {
    const std::vector<Axis>& given = graph.info(input).axes;
    std::vector<Axis> kept = given;
    std::erase_if(kept, [&](const Axis& axis) { return std::ranges::count(axes, axis.name, &Axis::name) == 0; });
    if (!std::ranges::equal(kept, axes, {}, &Axis::name, &Axis::name)) return std::nullopt;

    std::optional<StreamId> matched = input;
    for (const Axis& from : given) {
        const auto to = std::ranges::find(axes, from.name, &Axis::name);
        if (to == axes.end()) {
            matched = add_aggregate(graph, *matched, Reduction::mean, {{from.name, 0}});
        } else if (*to != from) {
            const bool even = from.values.empty() && to->values.empty();
            matched = (even ? add_range_like : add_entries_like)(graph, *matched, from, *to);
        }
        if (!matched) return std::nullopt;
    }
    return matched;
}

}  // namespace skymill
