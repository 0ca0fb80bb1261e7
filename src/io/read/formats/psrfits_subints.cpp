#include "io/read/formats/psrfits_subints.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace skymill {
namespace {

constexpr Count fits_block_bytes = 2880;

/// Whether a table of `rows` is followed by nothing but its padding, or by another unit.
bool table_ends_after(const File& file, const FitsTable& table, Count rows) {
    constexpr std::string_view next_unit = "XTENSION=";
    const Count end = table.offset + rows * table.row_bytes;
    const Count padding = round_up(end, fits_block_bytes) - end;
    std::string after(std::min(padding + std::ssize(next_unit), file.size() - end), '\0');
    file.read_at(end, std::as_writable_bytes(std::span(after)));
    const std::size_t used = after.find_first_not_of(std::string_view("\0 ", 2));
    if (used == std::string::npos) return std::ssize(after) <= padding;
    return std::string_view(after).substr(used) == next_unit;
}

/// Whether the bytes at `row` are a subint: they have the first one's frequency, or the time at which one is due.
bool is_subint(const File& file, const FitsTable& table, Count row, double duration) {
    const auto first_entry = [&](const std::string& name, Count at) {
        const FitsTable::Column* column = table.find(name);
        return column == nullptr ? NAN : table.read<double>(file, *column, at, {0, 1})[0];
    };
    const double frequency = first_entry("DAT_FREQ", row);
    if (frequency > 0 && frequency == first_entry("DAT_FREQ", 0)) return true;
    if (row == 0) return first_entry("OFFS_SUB", 0) > 0;
    const double steps = (first_entry("OFFS_SUB", row) - first_entry("OFFS_SUB", row - 1)) / duration;
    return std::abs(steps - 1) < 0.01;
}

}  // namespace

Count count_subints(const File& file, const FitsTable& table, double duration, std::vector<std::string>& warnings) {
    const Count present = std::max<Count>(file.size() - table.offset, 0) / table.row_bytes;
    if (present < table.rows) {
        warnings.push_back(fmt::format(
            "the file is truncated: it holds {} of the {} subints declared; only those are read", present, table.rows));
    }
    if (present <= table.rows || table_ends_after(file, table, table.rows)) return std::min(present, table.rows);
    Count rows = table.rows;
    while (rows < present && is_subint(file, table, rows, duration)) ++rows;
    if (rows > table.rows) {
        warnings.push_back(
            fmt::format("NAXIS2 says {} subints, but the file holds {}; those are read", table.rows, rows));
    }
    if (rows < present && !table_ends_after(file, table, rows)) {
        warnings.push_back(fmt::format("the {} bytes after the last subint are left out",
                                       file.size() - table.offset - rows * table.row_bytes));
    }
    return rows;
}

}  // namespace skymill
