#include "io/more_rows.h"

#include <algorithm>

#include "core/error.h"

namespace skymill {
namespace {

bool continues_array(const Array& earlier, const Array& array) {
    if (array.name != earlier.name || array.axes.empty() || array.axes.size() != earlier.axes.size()) return false;
    Count size = array.axes[0].length;
    for (std::size_t i = 1; i < array.axes.size(); ++i) {
        if (array.axes[i].length != earlier.axes[i].length) return false;
        size *= array.axes[i].length;
    }
    return size == std::ssize(array.values);
}

}  // namespace

void check_more_rows(const Table& earlier, const Table& rows, std::string_view place) {
    const auto continues_column = [&](const Column& before, const Column& column) {
        return column.name == before.name && column.is_text == before.is_text &&
               std::ssize(column.values) == rows.rows() && (!column.is_text || std::ssize(column.texts) == rows.rows());
    };
    if (!std::ranges::equal(earlier.columns, rows.columns, continues_column))
        fail("{}: new rows need the columns of the first, all of one length", place);
    if (!std::ranges::equal(earlier.arrays, rows.arrays, continues_array))
        fail("{}: new rows need the arrays of the first, filled, and of the same shape after the first axis", place);
}

void append_rows(Table& table, const Table& rows, std::string_view place) {
    check_more_rows(table, rows, place);
    const auto append = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        append(table.columns[i].values, rows.columns[i].values);
        append(table.columns[i].texts, rows.columns[i].texts);
    }
    for (std::size_t i = 0; i < table.arrays.size(); ++i) {
        Axis& first = table.arrays[i].axes[0];
        first = {first.name, first.length + rows.arrays[i].axes[0].length};
        append(table.arrays[i].values, rows.arrays[i].values);
    }
}

}  // namespace skymill
