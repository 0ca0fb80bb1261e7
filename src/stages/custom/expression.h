#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace skymill {

/// A parsed formula, as steps that each use the results of earlier ones. The last gives the value.
struct Expression {
    struct Step {
        enum class Kind { number, name, operation };

        Kind kind = Kind::number;
        double number = 0;
        /// The name, the function, or the operator ("+"; "?" for a choice).
        std::string text;
        std::vector<std::size_t> operands;
    };

    std::vector<Step> steps;
};

/// Throws UsageError, pointing at the fault. Names and functions are not looked up here.
Expression parse_expression(std::string_view text);

bool is_name_letter(char letter);
/// Letters, digits and underscores, with no digit first: a name in a formula or in OpenCL C.
bool is_identifier(std::string_view word);

}  // namespace skymill
