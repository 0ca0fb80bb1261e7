#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "core/table.h"

namespace skymill {

/// What a row holds where a search has not measured something.
inline constexpr double not_measured = std::numeric_limits<double>::quiet_NaN();

/// Ties each member of the struct `Row` to a column, so that whoever writes a table and whoever reads it share one list
/// of names and units.
template <typename Row>
class RowFormat {
public:
    RowFormat& real(const char* name, const char* unit, double Row::*member) { return add({name, unit}, member); }
    /// For a coordinate, such as a beam's, which is stored as an integer wherever it is one.
    RowFormat& coordinate(const char* name, double Row::*member) { return add(Column::of_integers(name), member); }
    RowFormat& integer(const char* name, Count Row::*member) { return add(Column::of_integers(name), member); }
    /// Stored as 0 or 1.
    RowFormat& flag(const char* name, bool Row::*member) { return add(Column::of_integers(name), member); }
    RowFormat& text(const char* name, std::string Row::*member) { return add(Column::of_text(name), member); }

    std::vector<Column> columns(const std::vector<Row>& rows = {}) const {
        std::vector<Column> filled = columns_;
        for (std::size_t i = 0; i < filled.size(); ++i) {
            for (const Row& row : rows) std::visit([&](auto member) { put(filled[i], row.*member); }, members_[i]);
        }
        return filled;
    }

    /// A member whose column `table` lacks keeps its default, so older results stay readable as columns are added.
    std::vector<Row> rows(const Table& table) const {
        std::vector<Row> found(table.rows());
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            const Column* column = table.find(columns_[i].name);
            if (column == nullptr || column->is_text != columns_[i].is_text) continue;
            for (std::size_t row = 0; row < found.size(); ++row)
                std::visit([&](auto member) { take(*column, row, found[row].*member); }, members_[i]);
        }
        return found;
    }

private:
    using Member = std::variant<double Row::*, Count Row::*, bool Row::*, std::string Row::*>;

    RowFormat& add(Column column, Member member) {
        columns_.push_back(std::move(column));
        members_.push_back(member);
        return *this;
    }

    template <typename Number>
    static void put(Column& column, Number value) {
        column.values.push_back(static_cast<double>(value));
    }
    static void put(Column& column, const std::string& text) { column.add_text(text); }

    static void take(const Column& column, std::size_t row, double& into) { into = column.values[row]; }
    static void take(const Column& column, std::size_t row, bool& into) { into = column.values[row] > 0; }
    static void take(const Column& column, std::size_t row, std::string& into) { into = column.texts[row]; }
    static void take(const Column& column, std::size_t row, Count& into) {
        // A damaged file can hold any number.
        if (std::abs(column.values[row]) < 0x1p62) into = static_cast<Count>(column.values[row]);
    }

    std::vector<Column> columns_;
    std::vector<Member> members_;
};

}  // namespace skymill
