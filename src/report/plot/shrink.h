#pragma once

#include <span>

#include "core/axis.h"
#include "report/plot/scale.h"

/// Arrays of any size, brought down to what a panel can show. Values are added piece by piece, and those that are not
/// finite are missing.
namespace skymill::plot {

/// Points to be joined. The line has a gap at each `y` that is NaN.
struct Curve {
    std::vector<double> x;
    std::vector<double> y;
};

/// Keeps the least and the greatest value of each of about `columns` runs, at their true coordinates.
class Envelope {
public:
    /// The runs are of equal length, or grow in proportion to their index for a logarithmic scale.
    Envelope(Axis axis, Count columns, bool logarithmic = false);

    /// Pieces come in order.
    void add(Count first, std::span<const double> values);
    Curve curve() const;

private:
    struct Run {
        Count end = 0;
        Interval values;
        Count least_at = 0;
        Count greatest_at = 0;
    };

    Axis axis_;
    std::vector<Run> runs_;
    std::size_t current_ = 0;
};

/// How the entries of an axis fall on a row of equal cells whose coordinates rise.
class Cells {
public:
    /// The cells are laid out by index if the coordinates are not monotonic, span no width, or have labels.
    Cells(const Axis& axis, Count most);

    Count count() const { return count_; }
    /// The outer edges of the cells. The last of them may reach beyond `covered`.
    Interval edges() const { return edges_; }
    /// The outer edges of the entries.
    Interval covered() const { return covered_; }
    bool by_index() const { return by_index_; }
    /// Whether some cell takes several entries.
    bool shrinks() const { return entries_ > count_; }
    Range of(Count entry) const {
        if (!spans_.empty()) return spans_[entry];
        return {(falling_ ? entries_ - 1 - entry : entry) / factor_, 1};
    }

private:
    void lay_evenly(double first, double last, double lone_width, Count most);
    void lay_unevenly(const std::vector<double>& coordinates, Count most);

    Count entries_;
    Count count_ = 1;
    Count factor_ = 1;
    bool falling_ = false;
    bool by_index_ = false;
    Interval edges_;
    Interval covered_;
    /// The cells of each entry of an uneven axis.
    std::vector<Range> spans_;
};

/// Values on equal cells, row by row from the lowest.
struct Grid {
    Count columns = 0;
    Count rows = 0;
    Interval x;
    Interval y;
    std::vector<double> values;

    double& at(Count column, Count row) { return values[row * columns + column]; }
    double at(Count column, Count row) const { return values[row * columns + column]; }
    std::span<const double> row(Count index) const { return std::span(values).subspan(index * columns, columns); }
    /// The mean of each column against x, and of each row against y.
    Curve column_means() const;
    Curve row_means() const;
};

class GridBuilder {
public:
    GridBuilder(Cells x, Cells y);

    /// `values` is the dense array of the entries `xs` by `ys`.
    void add(Range xs, Range ys, std::span<const double> values, bool x_is_slowest);

    const Cells& x() const { return x_; }
    const Cells& y() const { return y_; }
    Grid means() const;
    Grid maxima() const;
    /// The mean of each cell, or its extreme where that stands far out, so that averaging hides no narrow line.
    Grid means_and_outliers() const;

private:
    struct Cell {
        double sum = 0;
        double count = 0;
        Interval values;
    };

    Cells x_;
    Cells y_;
    std::vector<Cell> cells_;
};

}  // namespace skymill::plot
