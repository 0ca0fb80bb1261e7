#include "stages/custom/expression_code.h"

#include <fmt/args.h>

#include <cmath>
#include <limits>

#include "core/text.h"

namespace skymill {
namespace {

/// How an operation is written for real operands, and for complex ones if it takes them.
struct Operation {
    std::string_view name;
    std::size_t operands;
    std::string_view for_real;
    std::string_view for_complex;
    enum Result { as_operands, always_real, always_complex } result = as_operands;
};

constexpr Operation operations[] = {
    {"+", 2, "{0} + {1}", "{0} + {1}"},
    {"-", 2, "{0} - {1}", "{0} - {1}"},
    {"-", 1, "-{0}", "-{0}"},
    {"*", 2, "{0} * {1}", "complex_product({0}, {1})"},
    {"/", 2, "{0} / POLE({1})", "complex_quotient({0}, {1})"},
    {"%", 2, "floored_remainder({0}, {1})"},
    {"<", 2, "verdict({0} < {1}, {0}, {1})"},
    {"<=", 2, "verdict({0} <= {1}, {0}, {1})"},
    {">", 2, "verdict({0} > {1}, {0}, {1})"},
    {">=", 2, "verdict({0} >= {1}, {0}, {1})"},
    {"==", 2, "verdict({0} == {1}, {0}, {1})"},
    {"!=", 2, "verdict({0} != {1}, {0}, {1})"},
    {"!", 1, "verdict({0} == 0, {0}, {0})"},
    {"&&", 2, "both({0}, {1})"},
    {"||", 2, "either({0}, {1})"},
    {"?", 3, "CHOOSE({0}, {1}, {2})", "CHOOSE({0}.x, {1}, {2})"},
    {"abs", 1, "fabs({0})", "hypot({0}.x, {0}.y)", Operation::always_real},
    {"real", 1, "{0}", "{0}.x", Operation::always_real},
    {"imag", 1, "if_present(0, {0}, {0})", "{0}.y", Operation::always_real},
    {"angle", 1, "atan2((real)0, {0})", "atan2({0}.y, {0}.x)", Operation::always_real},
    {"conj", 1, "{0}", "conjugate({0})"},
    {"complex", 2, "(real2)({0}, {1})", "", Operation::always_complex},
    {"isnan", 1, "isnan({0})", "isnan({0}.x) || isnan({0}.y)", Operation::always_real},
    {"isfinite", 1, "isfinite({0})", "isfinite({0}.x) && isfinite({0}.y)", Operation::always_real},
    {"exp", 1, "exp({0})", "exp({0}.x) * (real2)(cos({0}.y), sin({0}.y))"},
    {"pow", 2, "if_present(pow(POLE({0}), {1}), {0}, {1})"},
    {"min", 2, "if_present(fmin({0}, {1}), {0}, {1})"},
    {"max", 2, "if_present(fmax({0}, {1}), {0}, {1})"},
    {"clamp", 3, "if_present(if_present(fmin(fmax({0}, {1}), {2}), {1}, {2}), {0}, {0})"},
    {"sign", 1, "if_present(sign({0}), {0}, {0})"},
    {"round", 1, "rint({0})"},
    {"floor", 1, "floor({0})"},
    {"ceil", 1, "ceil({0})"},
    {"sqrt", 1, "sqrt({0})"},
    {"hypot", 2, "hypot({0}, {1})"},
    {"log", 1, "log(POLE({0}))"},
    {"log2", 1, "log2(POLE({0}))"},
    {"log10", 1, "log10(POLE({0}))"},
    {"sin", 1, "sin({0})"},
    {"cos", 1, "cos({0})"},
    {"tan", 1, "tan({0})"},
    {"asin", 1, "asin({0})"},
    {"acos", 1, "acos({0})"},
    {"atan", 1, "atan({0})"},
    {"atan2", 2, "atan2({0}, {1})"},
    {"sinh", 1, "sinh({0})"},
    {"cosh", 1, "cosh({0})"},
    {"tanh", 1, "tanh({0})"},
    {"erf", 1, "erf({0})"},
    {"erfc", 1, "erfc({0})"},
};

const Operation& find_operation(std::string_view name, std::size_t operands) {
    std::vector<std::string> functions;
    for (const Operation& operation : operations) {
        if (operation.name == name && operation.operands == operands) return operation;
        if (!is_identifier(operation.name)) continue;
        if (operation.name == name) {
            fail<UsageError>("'{}' takes {}, not {}", name, how_many(operation.operands, "argument"), operands);
        }
        functions.emplace_back(operation.name);
    }
    fail<UsageError>("there is no function '{}'; {}", name, suggestion(name, functions));
}

Code apply_operation(std::string_view name, const std::vector<Code>& operands) {
    const Operation& operation = find_operation(name, operands.size());
    const bool complex = std::ranges::any_of(operands, &Code::complex);
    if (complex && (operation.for_complex.empty() || (name == "?" && operands[0].complex))) {
        fail<ComplexOperand>("'{}' needs real values, and is given complex ones; take abs, real, imag or angle first",
                             name);
    }
    fmt::dynamic_format_arg_store<fmt::format_context> texts;
    for (const Code& operand : operands) {
        texts.push_back(complex && !operand.complex ? fmt::format("as_complex({})", operand.text) : operand.text);
    }
    return {fmt::vformat(complex ? operation.for_complex : operation.for_real, texts),
            operation.result == Operation::as_operands ? complex : operation.result == Operation::always_complex};
}

Code translate_operation(const Expression& expression, const Expression::Step& step, const std::vector<Code>& values) {
    std::vector<Code> operands;
    operands.reserve(step.operands.size());
    for (const std::size_t index : step.operands) operands.push_back(values[index]);
    // `pow` is slow, and allowed to be 16 units of rounding off.
    const bool square = step.text == "pow" && operands.size() == 2 && expression.steps[step.operands[1]].number == 2;
    return square ? apply_operation("*", {operands[0], operands[0]}) : apply_operation(step.text, operands);
}

}  // namespace

Code literal(double value, bool double_precision) {
    if (std::isnan(value)) return {"NAN"};
    if (std::isinf(value)) return {value > 0 ? "LOAD_REAL(INFINITY)" : "LOAD_REAL(-INFINITY)"};
    if (double_precision) return {fmt::format("{:.17e}", value)};
    const double size = std::abs(value);
    if (size > std::numeric_limits<float>::max() || (size > 0 && size < std::numeric_limits<float>::min())) {
        fail<UsageError>("{:g} is beyond single precision; scale it, or use 'precision: double'", value);
    }
    return {fmt::format("{:.9e}f", value)};
}

Translation translate(const Expression& expression, const std::function<Code(const std::string&)>& look_up,
                      bool double_precision) {
    using Kind = Expression::Step::Kind;
    std::string statements;
    std::vector<Code> values;
    for (const Expression::Step& step : expression.steps) {
        const Code code = step.kind == Kind::number ? literal(step.number, double_precision)
                          : step.kind == Kind::name ? look_up(step.text)
                                                    : translate_operation(expression, step, values);
        values.push_back({fmt::format("v{}", values.size()), code.complex});
        statements += fmt::format("const real{} {} = {}; ", code.complex ? "2" : "", values.back().text, code.text);
    }
    return {statements, values.back()};
}

}  // namespace skymill
