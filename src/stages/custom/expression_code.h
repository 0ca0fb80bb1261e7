#pragma once

#include <functional>

#include "core/error.h"
#include "stages/custom/expression.h"

namespace skymill {

/// A value in OpenCL C, of type `real` or `real2`.
struct Code {
    std::string text;
    bool complex = false;
    /// The same value as a `wide` or `wide2` of wide.cl, where that has more digits of it.
    std::string wide;
    /// Whether it comes from an index or a coordinate, whose digits the operations on it must keep.
    bool exact = false;
};

/// A formula for map.cl: declarations, and the variable that then holds the value.
struct Translation {
    std::string statements;
    Code value;
    /// Whether the statements need wide.cl.
    bool wide = false;
};

/// An operation that only real values have was given a complex one.
class ComplexOperand : public UsageError {
public:
    using UsageError::UsageError;
};

/// Throws UsageError if `value` is too large for the precision, or would round to 0 in it.
Code literal(double value, bool double_precision);

/// No text of the formula reaches the result: each name becomes what `look_up` says, and each operation comes from a
/// table. Throws UsageError.
Translation translate(const Expression& expression, const std::function<Code(const std::string&)>& look_up,
                      bool double_precision);

}  // namespace skymill
