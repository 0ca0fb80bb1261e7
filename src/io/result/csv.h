#pragma once

#include <string>
#include <string_view>

#include "core/table.h"

namespace skymill {

/// `text` as one cell of a CSV file, quoted where it must be, for programs to read.
std::string csv_quoted(std::string_view text);

/// The same for a spreadsheet: text that would be taken for a formula gets a leading apostrophe, and control
/// characters are spelled out.
std::string csv_text(std::string_view text);

/// The shortest digits that read back as `value`; no exponent where `integer` is set; empty for NaN.
std::string csv_number(double value, bool integer = false);

/// One row of a column, as `csv_text` or `csv_number` writes it.
std::string csv_cell(const Column& column, Count row);

}  // namespace skymill
