#include "core/table.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"
#include "core/text.h"

namespace skymill {
namespace {

template <typename Cell>
std::vector<Cell> cells_at(const std::vector<Cell>& cells, const std::vector<Count>& rows) {
    std::vector<Cell> kept;
    kept.reserve(rows.size());
    for (const Count row : rows) kept.push_back(cells.at(row));
    return kept;
}

/// "time (s), beam (integer), reason (text)"
std::string describe_columns(const std::vector<Column>& columns) {
    std::vector<std::string> described;
    for (const Column& column : columns) {
        std::string text = column.name;
        if (!column.unit.empty()) text += " (" + column.unit + ")";
        if (column.integer) text += " (integer)";
        if (column.is_text) text += " (text)";
        described.push_back(std::move(text));
    }
    return described.empty() ? "none" : joined(described);
}

}  // namespace

void Column::add_text(std::string text) {
    values.push_back(NAN);
    texts.push_back(std::move(text));
}

std::string_view role_name(TableRole role) {
    constexpr std::array names{"candidates", "rejected", "detail"};
    return names.at(static_cast<std::size_t>(role));
}

const Column* Table::find(std::string_view name) const {
    const auto found = std::ranges::find(columns, name, &Column::name);
    return found == columns.end() ? nullptr : &*found;
}

const std::vector<double>& Table::column(std::string_view name) const {
    const Column* found = find(name);
    if (found == nullptr) fail("the table has no column '{}'", name);
    return found->values;
}

const std::vector<std::string>& Table::texts(std::string_view name) const {
    const Column* found = find(name);
    if (found == nullptr || !found->is_text) fail("the table has no column of text '{}'", name);
    return found->texts;
}

void Table::add_row(const std::vector<double>& values, const std::vector<std::string>& words) {
    const Count text_columns = std::ranges::count_if(columns, &Column::is_text);
    if (std::ssize(words) != text_columns || values.size() + words.size() != columns.size()) {
        fail("a row of {} numbers and {} texts for the columns {}", values.size(), words.size(),
             describe_columns(columns));
    }
    auto value = values.begin();
    auto word = words.begin();
    for (Column& each : columns) each.is_text ? each.add_text(*word++) : each.values.push_back(*value++);
}

void Table::keep_rows(const std::vector<Count>& kept) {
    for (Column& each : columns) {
        each.values = cells_at(each.values, kept);
        if (each.is_text) each.texts = cells_at(each.texts, kept);
    }
}

void Table::conform_to(const TableSchema& schema, std::string_view maker) {
    const std::string made = describe_columns(columns);
    const std::string declared = describe_columns(schema.columns);
    if (made != declared) fail("{}: its table has the columns {}, but it declared {}", maker, made, declared);
    for (const Column& each : columns) {
        const Count cells = each.is_text ? std::ssize(each.texts) : std::ssize(each.values);
        if (cells != rows() || std::ssize(each.values) != rows())
            fail("{}: the column '{}' of its table has {} rows, not {}", maker, each.name, cells, rows());
    }
    type = schema.type;
}

const Array* Table::array(std::string_view name) const {
    const auto found = std::ranges::find(arrays, name, &Array::name);
    return found == arrays.end() ? nullptr : &*found;
}

}  // namespace skymill
