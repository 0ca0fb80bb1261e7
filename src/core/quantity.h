#pragma once

#include <string_view>

#include "core/count.h"

namespace skymill {

enum class Dimension { none, time, frequency, share };

/// A number as a user types it, in seconds, hertz or parts of one.
struct Quantity {
    double value = 0;
    Dimension dimension = Dimension::none;
};

// Each parser throws UsageError, saying what it expected. Numbers are decimal: "010" is ten.

/// "10 s", "250ms", "1.4 GHz", "50%", "1e6". Units ignore case, but for "mHz" against "MHz".
Quantity parse_quantity(std::string_view text);
/// A finite number with no unit.
double parse_number(std::string_view text);
/// A whole number; "1e6" is one.
Count parse_integer(std::string_view text);
/// A quantity of `dimension`, given in `unit` ("s", "MHz"), which is also the unit of a bare number.
double parse_in_unit(std::string_view text, std::string_view unit);
/// "512M", "1.5 GiB", "2GB": all are powers of 1024.
Count parse_bytes(std::string_view text);
/// true, false, yes, no, on or off.
bool parse_boolean(std::string_view text);

/// One `unit` ("MHz") as a quantity; a unit that is not a time or a frequency gives a bare 1.
Quantity unit_quantity(std::string_view unit);

}  // namespace skymill
