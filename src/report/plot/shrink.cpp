#include "report/plot/shrink.h"

#include <cmath>
#include <tuple>

#include "report/plot/levels.h"

namespace skymill::plot {
namespace {

/// An extreme is shown where its distance from its cell's mean exceeds the usual one by this many sigma.
constexpr double outlier_sigmas = 8;
/// A step this many times those on both sides of it is a hole in the axis.
constexpr double hole_steps = 3;

double as_real(Count count) {
    return static_cast<double>(count);
}

bool is_monotonic(const std::vector<double>& values) {
    const double direction = values.back() - values.front();
    const auto turns = [&](double a, double b) { return !((b - a) * direction > 0); };
    return std::isfinite(direction) && std::ranges::adjacent_find(values, turns) == values.end();
}

/// Whether each coordinate lies within its cell of an even axis with the same ends.
bool is_nearly_even(const std::vector<double>& values) {
    const double step = (values.back() - values.front()) / as_real(std::max<Count>(std::ssize(values) - 1, 1));
    for (Count i = 0; i < std::ssize(values); ++i) {
        if (std::abs(values[i] - values[0] - step * as_real(i)) > std::abs(step) / 2) return false;
    }
    return true;
}

/// From the coordinate at `index` to the next; NaN beyond the ends.
double step_after(const std::vector<double>& values, Count index) {
    return index >= 0 && index + 1 < std::ssize(values) ? std::abs(values[index + 1] - values[index]) : missing;
}

double steps_around(const std::vector<double>& values, Count index) {
    return std::fmax(step_after(values, index - 1), step_after(values, index + 1));
}

bool has_hole_after(const std::vector<double>& values, Count index) {
    return step_after(values, index) > hole_steps * steps_around(values, index);
}

/// How far the cells of the entry at `index` and of the next one extend towards each other.
double reach(const std::vector<double>& values, Count index) {
    const double step = step_after(values, index);
    return (std::isnan(step) || has_hole_after(values, index) ? steps_around(values, index) : step) / 2;
}

Curve means_along(const Grid& grid, bool along_x) {
    const Count length = along_x ? grid.columns : grid.rows;
    const Interval edges = along_x ? grid.x : grid.y;
    Curve curve;
    for (Count i = 0; i < length; ++i) {
        double sum = 0;
        double count = 0;
        for (Count j = 0; j < (along_x ? grid.rows : grid.columns); ++j) {
            const double value = along_x ? grid.at(i, j) : grid.at(j, i);
            if (std::isnan(value)) continue;
            sum += value;
            ++count;
        }
        curve.x.push_back(edges.low + edges.width() * (as_real(i) + 0.5) / as_real(length));
        curve.y.push_back(count > 0 ? sum / count : missing);
    }
    return curve;
}

}  // namespace

Envelope::Envelope(Axis axis, Count columns, bool logarithmic) : axis_(std::move(axis)) {
    const double growth = std::pow(as_real(axis_.length), 1 / as_real(columns));
    for (Count end = 0; end < axis_.length;) {
        const auto grown = static_cast<Count>(as_real(end) * growth);
        end = logarithmic ? std::max(grown, end + 1) : end + ceil_div(axis_.length, columns);
        end = std::min(end, axis_.length);
        // If the axis has only a few holes, a run ends at each of them, so that the line is not drawn across.
        const bool seeks_holes = !axis_.values.empty() && std::ssize(runs_) < 2 * columns;
        for (Count i = runs_.empty() ? 0 : runs_.back().end; seeks_holes && i + 1 < end; ++i) {
            if (has_hole_after(axis_.values, i)) end = i + 1;
        }
        runs_.push_back({end});
    }
}

void Envelope::add(Count first, std::span<const double> values) {
    for (Count index = first; index < first + std::ssize(values); ++index) {
        while (index >= runs_[current_].end) ++current_;
        const double value = values[index - first];
        if (!std::isfinite(value)) continue;
        Run& run = runs_[current_];
        if (value < run.values.low) std::tie(run.values.low, run.least_at) = std::pair(value, index);
        if (value > run.values.high) std::tie(run.values.high, run.greatest_at) = std::pair(value, index);
    }
}

Curve Envelope::curve() const {
    Curve curve;
    const auto append = [&](std::pair<Count, double> point) {
        curve.x.push_back(axis_.at(point.first));
        curve.y.push_back(point.second);
    };
    for (const Run& run : runs_) {
        if (run.values.empty()) {
            append({run.end - 1, missing});
            continue;
        }
        const std::pair least(run.least_at, run.values.low);
        const std::pair greatest(run.greatest_at, run.values.high);
        append(std::min(least, greatest));
        if (least != greatest) append(std::max(least, greatest));
        if (has_hole_after(axis_.values, run.end - 1)) append({run.end - 1, missing});
    }
    return curve;
}

Cells::Cells(const Axis& axis, Count most) : entries_(axis.length) {
    const double first = axis.at(0);
    const double last = axis.at(entries_ - 1);
    const bool ordered = axis.values.empty() ? axis.step != 0 && std::isfinite(last) : is_monotonic(axis.values);
    by_index_ = !ordered || !axis.labels.empty() || axis.values.size() == 1;
    if (by_index_) {
        lay_evenly(0, as_real(entries_ - 1), 1, most);
    } else if (axis.values.empty() || is_nearly_even(axis.values)) {
        lay_evenly(first, last, std::abs(axis.step), most);
    } else {
        lay_unevenly(axis.values, most);
    }
}

void Cells::lay_evenly(double first, double last, double lone_width, Count most) {
    const double step = entries_ > 1 ? std::abs(last - first) / as_real(entries_ - 1) : lone_width;
    falling_ = last < first;
    factor_ = ceil_div(entries_, most);
    count_ = ceil_div(entries_, factor_);
    covered_ = {std::min(first, last) - step / 2, std::max(first, last) + step / 2};
    edges_ = {covered_.low, covered_.low + step * as_real(count_ * factor_)};
}

void Cells::lay_unevenly(const std::vector<double>& coordinates, Count most) {
    falling_ = coordinates.back() < coordinates.front();
    std::vector<double> rising = coordinates;
    if (falling_) std::ranges::reverse(rising);
    count_ = most;
    covered_ = edges_ = {rising.front() - reach(rising, -1), rising.back() + reach(rising, entries_ - 1)};
    const auto cell_at = [&](double edge) {
        return std::llround((edge - edges_.low) / edges_.width() * as_real(count_));
    };
    for (Count i = 0; i < entries_; ++i) {
        const Count first = std::clamp<Count>(cell_at(rising[i] - reach(rising, i - 1)), 0, count_ - 1);
        spans_.push_back(between(first, std::clamp<Count>(cell_at(rising[i] + reach(rising, i)), first + 1, count_)));
    }
    if (falling_) std::ranges::reverse(spans_);
}

Curve Grid::column_means() const {
    return means_along(*this, true);
}

Curve Grid::row_means() const {
    return means_along(*this, false);
}

GridBuilder::GridBuilder(Cells x, Cells y) : x_(std::move(x)), y_(std::move(y)), cells_(x_.count() * y_.count()) {}

void GridBuilder::add(Range xs, Range ys, std::span<const double> values, bool x_is_slowest) {
    const Range slow = x_is_slowest ? xs : ys;
    const Range fast = x_is_slowest ? ys : xs;
    std::vector<Range> fast_cells;
    for (Count entry = fast.first; entry < fast.end(); ++entry)
        fast_cells.push_back((x_is_slowest ? y_ : x_).of(entry));
    auto next = values.begin();
    for (Count entry = slow.first; entry < slow.end(); ++entry) {
        const Range slow_cells = (x_is_slowest ? x_ : y_).of(entry);
        for (const Range own : fast_cells) {
            const double value = *next++;
            if (!std::isfinite(value)) continue;
            const Range columns = x_is_slowest ? slow_cells : own;
            const Range rows = x_is_slowest ? own : slow_cells;
            for (Count row = rows.first; row < rows.end(); ++row) {
                for (Cell& cell : std::span(cells_).subspan(row * x_.count() + columns.first, columns.count)) {
                    cell.sum += value;
                    ++cell.count;
                    cell.values = {std::min(cell.values.low, value), std::max(cell.values.high, value)};
                }
            }
        }
    }
}

Grid GridBuilder::means() const {
    Grid grid{x_.count(), y_.count(), x_.edges(), y_.edges()};
    for (const Cell& cell : cells_) grid.values.push_back(cell.count > 0 ? cell.sum / cell.count : missing);
    return grid;
}

Grid GridBuilder::maxima() const {
    Grid grid{x_.count(), y_.count(), x_.edges(), y_.edges()};
    for (const Cell& cell : cells_) grid.values.push_back(cell.count > 0 ? cell.values.high : missing);
    return grid;
}

Grid GridBuilder::means_and_outliers() const {
    Grid grid = means();
    if (!x_.shrinks() && !y_.shrinks()) return grid;
    std::vector<double> distances;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
        const auto [low, high] = cells_[i].values;
        distances.push_back(cells_[i].count > 1 ? std::max(high - grid.values[i], grid.values[i] - low) : missing);
    }
    const Spread usual = spread(distances);
    const double middle = median(grid.values);
    for (std::size_t i = 0; i < cells_.size(); ++i) {
        if (!(distances[i] > usual.middle + outlier_sigmas * usual.sigma)) continue;
        const auto [low, high] = cells_[i].values;
        grid.values[i] = high - middle >= middle - low ? high : low;
    }
    return grid;
}

}  // namespace skymill::plot
