#pragma once

#include "io/result/result_reader.h"
#include "report/plot/figure.h"

namespace skymill::report {

/// An index along each axis of a field.
using Position = std::vector<Count>;

/// An array of a result: a stream, or one that a table keeps. It is read in bounded pieces, and complex values are
/// read as their magnitudes. Axes are given by their places in `info.axes`.
struct Field {
    std::string group;
    std::string name;
    StreamInfo info;
    bool in_table = false;

    /// Throws Error if the table has no such array.
    static Field of_table(const std::string& group, const Table& table, const std::string& name);

    const Axis& axis(int place) const { return info.axes[place]; }
    Count size() const;
    /// The axes that have more than one entry.
    std::vector<int> long_axes() const;
    /// What its values are called on a scale.
    std::string quantity() const;
    /// The position of one index along the first axis.
    Position row(Count index) const;

    /// These read the line or the plane that passes through `at`. Its indices along the axes that are read are ignored.
    std::vector<double> line(const ResultReader& reader, const Position& at, int along) const;
    plot::Curve curve(const ResultReader& reader, const Position& at, int along, double width) const;
    plot::GridBuilder grid(const ResultReader& reader, const Position& at, int x, int y, Count columns,
                           Count rows) const;
    /// Calls `take(xs, ys, values)` for pieces that together make the plane, in the order in which they are stored.
    void for_each_piece(const ResultReader& reader, const Position& at, int x, int y,
                        const std::function<void(Range, Range, std::span<const double>)>& take) const;
    std::vector<double> read(const ResultReader& reader, const Box& box) const;
};

/// One way to fix the axes that a figure does not show.
struct Choice {
    Position at;
    std::string name;  ///< "beam 2, pol 0"; empty if there is nothing to choose.
};

/// How many ways there are to fix all axes but `shown`, and the `index`th of them.
Count choice_count(const Field& field, const std::vector<int>& shown);
Choice choice(const Field& field, const std::vector<int>& shown, Count index);

/// A scale named as astronomers name the axis, over its coordinates.
plot::Scale scale_of(const Axis& axis);
/// The same over a map's cells.
plot::Scale scale_of(const Axis& axis, const plot::Cells& cells);
/// The cells of a map. A time is that of a window's start, so its cell begins there.
plot::Cells cells_of(const Axis& axis, Count most);

/// NaN if the attribute is absent or text.
double number_in(const Attributes& attributes, const std::string& name);
/// Whether the table has this array with so many axes, of which only the first may be empty.
bool has_array(const Table& table, std::string_view name, std::size_t axes);
/// Null if there is none of that name.
const Field* field_named(const std::vector<Field>& fields, std::string_view name);
/// NaN if the table has no such column or row.
double cell_in(const Table& table, std::string_view column, Count row);

}  // namespace skymill::report
