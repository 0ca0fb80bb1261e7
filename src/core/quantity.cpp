#include "core/quantity.h"

#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "core/error.h"
#include "core/text.h"

namespace skymill {
namespace {

struct Unit {
    std::string_view name;
    Quantity one;
};

constexpr std::array<Unit, 16> units{{{"ns", {1e-9, Dimension::time}},
                                      {"us", {1e-6, Dimension::time}},
                                      {"µs", {1e-6, Dimension::time}},
                                      {"μs", {1e-6, Dimension::time}},
                                      {"ms", {1e-3, Dimension::time}},
                                      {"s", {1, Dimension::time}},
                                      {"sec", {1, Dimension::time}},
                                      {"min", {60, Dimension::time}},
                                      {"h", {3600, Dimension::time}},
                                      {"hr", {3600, Dimension::time}},
                                      {"hz", {1, Dimension::frequency}},
                                      {"khz", {1e3, Dimension::frequency}},
                                      {"mhz", {1e6, Dimension::frequency}},
                                      {"ghz", {1e9, Dimension::frequency}},
                                      {"%", {0.01, Dimension::share}},
                                      {"", {1, Dimension::none}}}};

std::optional<Quantity> find_unit(std::string_view name) {
    if (name == "mHz") return Quantity{1e-3, Dimension::frequency};
    const std::string lower = lower_case(name);
    for (const Unit& unit : units) {
        if (unit.name == lower) return unit.one;
    }
    return std::nullopt;
}

/// The leading number of `text`, and what follows it.
std::pair<double, std::string_view> split_number(std::string_view text) {
    std::string_view rest = trimmed(text);
    if (rest.starts_with('+') && !rest.starts_with("+-")) rest.remove_prefix(1);
    double value = 0;
    const auto [end, status] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (status != std::errc() || !std::isfinite(value)) fail<UsageError>("'{}' is not a number", text);
    rest = trimmed(rest.substr(end - rest.data()));
    if (!rest.empty() && std::string_view("0123456789,._'").find(rest[0]) != std::string_view::npos) {
        fail<UsageError>("'{}' is not a number; write it with a decimal point and no separators, as 1234.5", text);
    }
    return {value, rest};
}

}  // namespace

Quantity parse_quantity(std::string_view text) {
    const auto [value, name] = split_number(text);
    const auto unit = find_unit(name);
    if (!unit) {
        fail<UsageError>("'{}' has the unknown unit '{}'; the units are ns, us, ms, s, min, h, Hz, kHz, MHz, GHz and %",
                         text, name);
    }
    if (!std::isfinite(value * unit->value)) fail<UsageError>("'{}' is too large", text);
    return {value * unit->value, unit->dimension};
}

double parse_number(std::string_view text) {
    const auto [value, rest] = split_number(text);
    if (!rest.empty()) fail<UsageError>("'{}' must be a plain number, with no unit", text);
    return value;
}

Count parse_integer(std::string_view text) {
    const double value = parse_number(text);
    if (value != std::floor(value)) fail<UsageError>("'{}' must be a whole number", text);
    if (std::abs(value) >= 0x1p53) fail<UsageError>("'{}' is too large", text);
    return static_cast<Count>(value);
}

double parse_in_unit(std::string_view text, std::string_view unit) {
    const auto [value, name] = split_number(text);
    if (name.empty() || name == unit) return value;
    const Quantity given = parse_quantity(text);
    const Quantity one = unit_quantity(unit);
    if (given.dimension != one.dimension) fail<UsageError>("'{}' has the wrong unit; give it in {}", text, unit);
    if (!std::isfinite(given.value / one.value)) fail<UsageError>("'{}' is too large", text);
    return given.value / one.value;
}

Count parse_bytes(std::string_view text) {
    const auto [value, name] = split_number(text);
    const std::string suffix = lower_case(name);
    double scale = suffix.empty() || suffix == "b" ? 1 : 0;
    double power = 1;
    for (const std::string prefix : {"k", "m", "g", "t"}) {
        power *= 1024;
        if (suffix == prefix || suffix == prefix + "b" || suffix == prefix + "ib") scale = power;
    }
    if (value * scale < 1 || value * scale >= 0x1p53) {
        fail<UsageError>("'{}' is not a size; write it as 512M or 2G", text);
    }
    return static_cast<Count>(value * scale);
}

bool parse_boolean(std::string_view text) {
    const std::string word = lower_case(trimmed(text));
    if (word == "true" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "no" || word == "off") return false;
    fail<UsageError>("'{}' must be true or false", text);
}

Quantity unit_quantity(std::string_view unit) {
    return find_unit(unit).value_or(Quantity{1, Dimension::none});
}

}  // namespace skymill
