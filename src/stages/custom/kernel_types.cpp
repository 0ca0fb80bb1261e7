#include "stages/custom/kernel_types.h"

#include <cmath>
#include <limits>

namespace skymill {
namespace {

/// Calls `use` with `value` as a C++ scalar that has the bits of one lane of `type`.
template <typename Use>
auto as_lane(const NumberType& type, double value, Use use) {
    if (type.is_floating()) return type.lane_bytes == 8 ? use(value) : use(static_cast<float>(value));
    const auto whole = static_cast<std::int64_t>(value);
    if (type.lane_bytes == 1) return use(static_cast<std::uint8_t>(whole));
    if (type.lane_bytes == 2) return use(static_cast<std::uint16_t>(whole));
    return type.lane_bytes == 4 ? use(static_cast<std::uint32_t>(whole)) : use(whole);
}

}  // namespace

bool NumberType::holds(double value) const {
    if (is_floating()) return lane_bytes == 8 || std::abs(value) <= std::numeric_limits<float>::max();
    const bool is_signed = kind == Kind::signed_integer;
    // Beyond 2^53, `value` may already have been rounded.
    const double limit = std::ldexp(1, std::min(53, 8 * static_cast<int>(lane_bytes) - (is_signed ? 1 : 0)));
    return value == std::floor(value) && value < limit && value >= (is_signed ? -limit : 0);
}

Argument NumberType::argument(double value) const {
    return as_lane(*this, value, [](auto lane) { return Argument(lane); });
}

void NumberType::append(std::vector<std::byte>& bytes, double value) const {
    as_lane(*this, value, [&](auto lane) {
        for (const std::byte byte : std::as_bytes(std::span(&lane, 1))) bytes.push_back(byte);
    });
}

std::optional<NumberType> number_type(std::string name, bool doubles) {
    using Kind = NumberType::Kind;
    if (name == "real" || name == "real2") name.replace(0, 4, doubles ? "double" : "float");
    const std::pair<std::string, Count> scalars[] = {{"char", 1}, {"short", 2}, {"int", 4},
                                                     {"long", 8}, {"float", 4}, {"double", 8}};
    for (const auto& [scalar, bytes] : scalars) {
        const bool floating = scalar == "float" || scalar == "double";
        for (const Count lanes : {1, 2, 3, 4, 8, 16}) {
            const std::string plain = lanes == 1 ? scalar : scalar + std::to_string(lanes);
            if (name == plain) return NumberType{name, floating ? Kind::floating : Kind::signed_integer, bytes, lanes};
            if (name == "u" + plain && !floating) return NumberType{name, Kind::unsigned_integer, bytes, lanes};
        }
    }
    return std::nullopt;
}

}  // namespace skymill
