#include "io/result/growing_table.h"

#include <cmath>

#include "io/more_rows.h"
#include "io/result/layout.h"

namespace skymill {
namespace {

/// A chunk is written whole at each flush, and a column gains only a few cells between two.
constexpr Count growing_chunk_bytes = 4096;

template <typename Cell>
void append_cells(hdf5::DatasetWriter& dataset, const std::vector<Cell>& cells, Box box) {
    box[0].first = dataset.rows();
    dataset.write(box, std::as_bytes(std::span(cells)));
}

/// A column's type is fixed before most of its values are known. One that is missing becomes -1, as it does in the
/// other integers of a capture.
std::vector<Count> as_integers(const std::vector<double>& values) {
    std::vector<Count> integers(values.size());
    std::ranges::transform(values, integers.begin(),
                           [](double value) { return std::abs(value) < 0x1p62 ? std::llround(value) : -1; });
    return integers;
}

bool has_fraction(double value) {
    return std::isfinite(value) && value != std::floor(value);
}

}  // namespace

GrowingTable::GrowingTable(ResultGroup& group, const Table& first)
    : attempt_(group.attempt()), outline_{.columns = first.columns, .arrays = first.arrays} {
    check_more_rows(outline_, first, attempt_);
    group.declare_table(first);
    const hdf5::Handle text = hdf5::text_type(attempt_);
    for (Column& column : outline_.columns) {
        column.integer = column.integer && std::ranges::none_of(column.values, has_fraction);
        const hid_t number = column.integer ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE;
        columns_.push_back(&group.add_dataset(column.name, column.is_text ? static_cast<hid_t>(text) : number,
                                              {{layout::row_axis, unknown_length}}, column.unit, growing_chunk_bytes));
    }
    outline_.keep_rows({});
    for (Array& array : outline_.arrays) {
        std::vector<Axis> axes = array.axes;
        axes[0] = {axes[0].name, unknown_length};
        arrays_.push_back(&group.add_dataset(array.name, H5T_NATIVE_FLOAT, axes, array.unit, growing_chunk_bytes));
        array.values = std::vector<float>();
    }
}

void GrowingTable::append(const Table& rows) {
    check_more_rows(outline_, rows, attempt_);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        const Column& column = rows.columns[i];
        const Box box{{0, rows.rows()}};
        if (column.is_text) {
            append_cells(*columns_[i], hdf5::c_strings(column.texts), box);
        } else if (outline_.columns[i].integer) {
            append_cells(*columns_[i], as_integers(column.values), box);
        } else {
            append_cells(*columns_[i], column.values, box);
        }
    }
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
        Box box;
        for (const Axis& axis : rows.arrays[i].axes) box.push_back({0, axis.length});
        append_cells(*arrays_[i], rows.arrays[i].values, box);
    }
}

}  // namespace skymill
