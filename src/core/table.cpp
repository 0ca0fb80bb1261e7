#include "core/table.h"

#include "core/error.h"

namespace skymill {

bool Table::has(std::string_view name) const {
    return std::ranges::find(columns, name, &Column::name) != columns.end();
}

const std::vector<double>& Table::column(std::string_view name) const {
    if (!has(name)) fail("the table has no column '{}'", name);
    return std::ranges::find(columns, name, &Column::name)->values;
}

void Table::add_row(const std::vector<double>& values) {
    if (values.size() != columns.size()) fail("a row of {} values for {} columns", values.size(), columns.size());
    for (std::size_t i = 0; i < values.size(); ++i) columns[i].values.push_back(values[i]);
}

void Table::keep_rows(const std::vector<Count>& kept) {
    for (Column& each : columns) {
        std::vector<double> values;
        values.reserve(kept.size());
        for (const Count row : kept) values.push_back(each.values.at(row));
        each.values = std::move(values);
    }
}

const Array* Table::array(std::string_view name) const {
    const auto found = std::ranges::find(arrays, name, &Array::name);
    return found == arrays.end() ? nullptr : &*found;
}

}  // namespace skymill
