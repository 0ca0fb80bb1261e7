#pragma once

#include <optional>

#include "compute/queue.h"

namespace skymill {

/// A number type of OpenCL C, or a vector of one.
struct NumberType {
    enum class Kind { signed_integer, unsigned_integer, floating };

    std::string name;  ///< "float2"
    Kind kind = Kind::floating;
    Count lane_bytes = 4;
    Count lanes = 1;

    bool is_floating() const { return kind == Kind::floating; }
    Count bytes() const { return lane_bytes * (lanes == 3 ? 4 : lanes); }
    /// Whether one lane can take `value`; a floating type may round it.
    bool holds(double value) const;
    /// Both take a value that it `holds`.
    Argument argument(double value) const;
    void append(std::vector<std::byte>& bytes, double value) const;
};

/// Nothing if `name` is no such type. `real` is a double where `doubles` is set.
std::optional<NumberType> number_type(std::string name, bool doubles);

}  // namespace skymill
