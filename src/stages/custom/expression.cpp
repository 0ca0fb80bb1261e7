#include "stages/custom/expression.h"

#include <charconv>

#include "core/error.h"
#include "core/text.h"

namespace skymill {
namespace {

constexpr std::size_t most_steps = 1000;
constexpr int deepest_nesting = 100;

bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/// Recursive descent. Each rule returns the index of the step that holds its value.
class FormulaParser {
public:
    explicit FormulaParser(std::string_view text) : text_(text) {}

    Expression parse() {
        choice();
        if (!rest().empty()) unexpected("an operator");
        return std::move(expression_);
    }

private:
    using Kind = Expression::Step::Kind;
    using Rule = std::size_t (FormulaParser::*)();

    std::size_t choice() {
        const std::size_t condition = chain({"||"}, &FormulaParser::conjunction);
        if (!take("?")) return condition;
        const std::size_t when_true = nested(&FormulaParser::choice);
        expect(":");
        const std::size_t when_false = nested(&FormulaParser::choice);
        return operation("?", {condition, when_true, when_false});
    }

    std::size_t conjunction() { return chain({"&&"}, &FormulaParser::comparison); }

    std::size_t comparison() {
        const std::initializer_list<std::string_view> signs{"<=", ">=", "==", "!=", "<", ">"};
        const std::size_t left = sum();
        const std::string_view sign = take_any(signs);
        if (sign.empty()) return left;
        const std::size_t right = sum();
        if (!take_any(signs).empty()) fail<UsageError>("comparisons cannot be chained; write a < b && b < c");
        return operation(sign, {left, right});
    }

    std::size_t sum() { return chain({"+", "-"}, &FormulaParser::product); }
    std::size_t product() { return chain({"*", "/", "%"}, &FormulaParser::signed_power); }

    /// -x^2 is -(x^2), and 2^3^2 is 2^9.
    std::size_t signed_power() {
        if (const std::string_view sign = take_any({"-", "+", "!"}); !sign.empty()) {
            const std::size_t operand = nested(&FormulaParser::signed_power);
            return sign == "+" ? operand : operation(sign, {operand});
        }
        const std::size_t base = atom();
        if (take_any({"^", "**"}).empty()) return base;
        const std::size_t exponent = nested(&FormulaParser::signed_power);
        return operation("pow", {base, exponent});
    }

    std::size_t atom() {
        if (take("(")) {
            const std::size_t inner = nested(&FormulaParser::choice);
            expect(")");
            return inner;
        }
        const std::string_view ahead = rest();
        if (ahead.starts_with('$')) fail<UsageError>("give a pipeline's parameter a name first: constants: {{a: $a}}");
        if (!ahead.empty() && (is_digit(ahead[0]) || ahead[0] == '.')) return number();
        const std::string_view name(ahead.begin(), std::ranges::find_if_not(ahead, is_name_letter));
        if (name.empty()) unexpected("a number, a name or '('");
        position_ += name.size();
        return take("(") ? call(name) : add({Kind::name, 0, std::string(name)});
    }

    std::size_t number() {
        const std::string_view ahead = rest();
        double value = 0;
        const auto [end, error] = std::from_chars(ahead.data(), ahead.data() + ahead.size(), value);
        if (error != std::errc()) unexpected("a number within the range of a double");
        position_ += end - ahead.data();
        return add({Kind::number, value});
    }

    std::size_t call(std::string_view function) {
        std::vector<std::size_t> operands{nested(&FormulaParser::choice)};
        while (take(",")) operands.push_back(nested(&FormulaParser::choice));
        expect(")");
        return operation(function, std::move(operands));
    }

    std::size_t chain(std::initializer_list<std::string_view> signs, Rule operand) {
        std::size_t left = (this->*operand)();
        for (std::string_view sign = take_any(signs); !sign.empty(); sign = take_any(signs)) {
            const std::size_t right = (this->*operand)();
            left = operation(sign, {left, right});
        }
        return left;
    }

    std::size_t nested(Rule rule) {
        if (++depth_ > deepest_nesting) fail<UsageError>("it is nested too deeply; split it over two stages");
        const std::size_t result = (this->*rule)();
        --depth_;
        return result;
    }

    std::size_t operation(std::string_view name, std::vector<std::size_t> operands) {
        return add({Kind::operation, 0, std::string(name), std::move(operands)});
    }

    std::size_t add(Expression::Step step) {
        if (expression_.steps.size() == most_steps) fail<UsageError>("it is too long; split it over two stages");
        expression_.steps.push_back(std::move(step));
        return expression_.steps.size() - 1;
    }

    std::string_view rest() {
        position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
        return text_.substr(position_);
    }

    bool take(std::string_view sign) {
        if (!rest().starts_with(sign)) return false;
        position_ += sign.size();
        return true;
    }

    std::string_view take_any(std::initializer_list<std::string_view> signs) {
        for (const std::string_view sign : signs) {
            if (take(sign)) return sign;
        }
        return {};
    }

    void expect(std::string_view sign) {
        if (!take(sign)) unexpected(fmt::format("'{}'", sign));
    }

    [[noreturn]] void unexpected(std::string_view wanted) {
        const std::string_view ahead = rest();
        if (ahead.empty()) fail<UsageError>("expected {} at the end of '{}'", wanted, trimmed(text_));
        const bool typeset = static_cast<unsigned char>(ahead[0]) > 127;
        fail<UsageError>("expected {} at '{}'{}", wanted, trimmed(ahead),
                         typeset ? "; that character is not plain ASCII, so type it again" : "");
    }

    std::string_view text_;
    std::size_t position_ = 0;
    int depth_ = 0;
    Expression expression_;
};

}  // namespace

Expression parse_expression(std::string_view text) {
    return FormulaParser(text).parse();
}

bool is_name_letter(char letter) {
    return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

bool is_identifier(std::string_view word) {
    return !word.empty() && !is_digit(word[0]) && std::ranges::all_of(word, is_name_letter);
}

}  // namespace skymill
