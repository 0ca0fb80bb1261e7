// Parses the input as each kind of value that users type, and as a line `key=value` of the `input:` map.

#include <cmath>

#include "core/quantity.h"
#include "core/text.h"
#include "fuzz/fuzz.h"
#include "io/read/reader.h"

namespace skymill::fuzz {

void exercise(std::string_view input) {
    allowing_refusal([&] { require(std::isfinite(parse_quantity(input).value)); });
    allowing_refusal([&] { require(parse_number(fmt::format("{}", parse_number(input))) == parse_number(input)); });
    allowing_refusal([&] { require(static_cast<double>(parse_integer(input)) == parse_number(input)); });
    allowing_refusal([&] { require(parse_bytes(input) >= 1); });
    allowing_refusal([&] { parse_boolean(input); });
    for (const char* unit : {"s", "ns", "MHz", "mHz"}) {
        allowing_refusal([&] { require(std::isfinite(parse_in_unit(input, unit))); });
    }
    require(printable(input).find('\x1b') == std::string::npos);
    if (const auto equals = input.find('='); equals != std::string_view::npos) {
        check_input_option(std::string(input.substr(0, equals)), std::string(input.substr(equals + 1)));
    }
}

}  // namespace skymill::fuzz
