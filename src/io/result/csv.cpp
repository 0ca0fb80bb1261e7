#include "io/result/csv.h"

#include <fmt/format.h>

#include <cmath>

#include "core/text.h"

namespace skymill {

std::string csv_quoted(std::string_view text) {
    // Some spreadsheets split at semicolons and tabs too.
    if (text.find_first_of(",;\t\"\r\n") == std::string_view::npos) return std::string(text);
    std::string cell = "\"";
    for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
    return cell + '"';
}

std::string csv_text(std::string_view text) {
    const std::string shown = printable(text);
    const std::size_t first = shown.find_first_not_of(" \t\r\n");
    const bool formula = first != std::string::npos && shown.find_first_of("=+-@") == first;
    return csv_quoted(formula ? "'" + shown : shown);
}

std::string csv_number(double value, bool integer) {
    if (std::isnan(value)) return "";
    return integer && value == std::floor(value) ? fmt::format("{:.0f}", value) : fmt::format("{}", value);
}

std::string csv_cell(const Column& column, Count row) {
    return column.is_text ? csv_text(column.texts[row]) : csv_number(column.values[row], column.integer);
}

}  // namespace skymill
