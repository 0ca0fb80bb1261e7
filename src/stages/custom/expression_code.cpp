#include "stages/custom/expression_code.h"

#include <fmt/args.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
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

/// How an operation keeps the digits of an exact operand. Those that are not here round it to a float first.
struct WideOperation {
    std::string_view name;
    std::size_t operands;
    std::string_view for_real;
    std::string_view for_complex;
    /// Whether the result is wide too; a float holds a truth value or a sine.
    bool gives_wide = true;
};

constexpr WideOperation wide_operations[] = {
    {"+", 2, "wide_sum({0}, {1})", "wide2_sum({0}, {1})"},
    {"-", 2, "wide_difference({0}, {1})", "wide2_sum({0}, wide2_negative({1}))"},
    {"-", 1, "wide_negative({0})", "wide2_negative({0})"},
    {"*", 2, "wide_product({0}, {1})", "wide2_product({0}, {1})"},
    {"/", 2, "wide_quotient({0}, WIDE_POLE({1}))", "wide2_quotient({0}, {1})"},
    {"%", 2, "wide_remainder({0}, {1})"},
    {"<", 2, "ORDERED({0}, <, {1})", "", false},
    {"<=", 2, "ORDERED({0}, <=, {1})", "", false},
    {">", 2, "ORDERED({0}, >, {1})", "", false},
    {">=", 2, "ORDERED({0}, >=, {1})", "", false},
    {"==", 2, "ORDERED({0}, ==, {1})", "", false},
    {"!=", 2, "ORDERED({0}, !=, {1})", "", false},
    {"?", 3, "wide_choice(wide_sign({0}), {1}, {2})",
     "wide_complex(wide_choice(wide_sign({0}.x), {1}.x, {2}.x), wide_choice(wide_sign({0}.x), {1}.y, {2}.y))"},
    {"abs", 1, "wide_abs({0})"},
    {"real", 1, "{0}", "{0}.x"},
    {"imag", 1, "", "{0}.y"},
    {"conj", 1, "{0}", "wide_complex({0}.x, wide_negative({0}.y))"},
    {"complex", 2, "wide_complex({0}, {1})"},
    {"exp", 1, "", "exp(narrow({0}.x)) * (real2)(cos(wide_phase({0}.y)), sin(wide_phase({0}.y)))", false},
    {"pow", 2, "wide_power(WIDE_POLE({0}), {1})"},
    {"min", 2, "wide_min({0}, {1})"},
    {"max", 2, "wide_max({0}, {1})"},
    {"clamp", 3, "wide_min(wide_max({0}, {1}), {2})"},
    {"round", 1, "wide_round({0})"},
    {"floor", 1, "wide_floor({0})"},
    {"ceil", 1, "wide_negative(wide_floor(wide_negative({0})))"},
    {"sqrt", 1, "wide_sqrt({0})"},
    {"sin", 1, "sin(wide_phase({0}))", "", false},
    {"cos", 1, "cos(wide_phase({0}))", "", false},
    {"tan", 1, "tan(wide_phase({0}))", "", false},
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

std::string wide_text(const Code& code, bool complex) {
    std::string text = !code.wide.empty() ? code.wide : fmt::format("widen{}({})", code.complex ? "2" : "", code.text);
    return complex && !code.complex ? fmt::format("wide_complex({}, widen(0.0f))", text) : text;
}

/// Adds to `result` how the operation is done on wide numbers, and makes that the way if an operand is exact.
void add_wide_form(std::string_view name, const std::vector<Code>& operands, Code& result) {
    const auto* operation = std::ranges::find_if(wide_operations, [&](const WideOperation& candidate) {
        return candidate.name == name && candidate.operands == operands.size();
    });
    if (operation == std::end(wide_operations)) return;
    const bool complex = std::ranges::any_of(operands, &Code::complex);
    const std::string_view form = complex ? operation->for_complex : operation->for_real;
    if (form.empty()) return;
    fmt::dynamic_format_arg_store<fmt::format_context> texts;
    for (const Code& operand : operands) texts.push_back(wide_text(operand, complex));
    const bool exact = std::ranges::any_of(operands, &Code::exact);
    if (operation->gives_wide) {
        result.wide = fmt::vformat(form, texts);
        result.exact = exact;
    } else if (exact) {
        result.text = fmt::vformat(form, texts);
    }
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
    if (square) operands[1] = operands[0];
    const std::string name = square ? "*" : step.text;
    Code result = apply_operation(name, operands);
    add_wide_form(name, operands, result);
    return result;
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
    return {fmt::format("{:.9e}f", value), false, fmt::format("WIDE({:#x}UL)", std::bit_cast<std::uint64_t>(value))};
}

Translation translate(const Expression& expression, const std::function<Code(const std::string&)>& look_up,
                      bool double_precision) {
    using Kind = Expression::Step::Kind;
    std::vector<Code> codes;
    std::vector<Code> values;
    for (const Expression::Step& step : expression.steps) {
        const Code& code =
            codes.emplace_back(step.kind == Kind::number ? literal(step.number, double_precision)
                               : step.kind == Kind::name ? look_up(step.text)
                                                         : translate_operation(expression, step, values));
        const std::size_t i = values.size();
        values.push_back(
            {fmt::format("v{}", i), code.complex, code.wide.empty() ? "" : fmt::format("w{}", i), code.exact});
    }
    // Each value is declared in both precisions, and the compiler drops the one that nothing reads.
    Translation formula{"", values.back(), std::ranges::any_of(values, &Code::exact)};
    for (std::size_t i = 0; i < codes.size(); ++i) {
        const Code& code = codes[i];
        const std::string_view pair = code.complex ? "2" : "";
        if (formula.wide && !code.wide.empty()) {
            formula.statements += fmt::format("const wide{} w{} = {}; ", pair, i, code.wide);
        }
        formula.statements += fmt::format("const real{} v{} = {}; ", pair, i,
                                          code.exact ? fmt::format("narrow{}(w{})", pair, i) : code.text);
    }
    return formula;
}

}  // namespace skymill
