#include "stages/parameters.h"

#include <bit>
#include <cmath>

#include "core/quantity.h"
#include "core/text.h"
#include "stages/graph.h"

namespace skymill {
namespace {

void check_choice(const Parameter& parameter, const Setting& value, const std::string& word) {
    if (parameter.choices.empty() || std::ranges::find(parameter.choices, word) != parameter.choices.end()) return;
    value.reject(fmt::format("'{}' is not known; {}", word, suggestion(word, parameter.choices)));
}

void check_range(const Parameter& parameter, const Setting& value, double number) {
    if (number < parameter.least)
        value.reject(fmt::format("{} is less than the least, {}", value.text, parameter.least));
    if (number > parameter.most) value.reject(fmt::format("{} is more than the most, {}", value.text, parameter.most));
}

void check_length(const Parameter& parameter, const Setting& value) {
    const Quantity length = value.as(parse_quantity);
    if (length.dimension == Dimension::share && parameter.kind != Parameter::Kind::step) {
        value.reject("only a step may be a percentage; give a count of samples, or a time such as 10 s");
    }
    if (length.value <= 0) value.reject(fmt::format("'{}' must be more than 0", value.text));
    if (length.dimension != Dimension::none) return;
    if (length.value != std::floor(length.value)) {
        value.reject(fmt::format("'{}' is not a whole count of samples; for a time, add its unit", value.text));
    }
    check_range(parameter, value, length.value);
}

}  // namespace

Parameters::Parameters(std::vector<Parameter> declared, const Setting& given) : declared_(std::move(declared)) {
    for (const Parameter& parameter : declared_) {
        const Setting* found = given.find(parameter.name);
        if (found != nullptr && found->given()) {
            values_.push_back(*found);
        } else if (parameter.required) {
            fail<PipelineError>("{}: '{}' is missing: {}", given.place, parameter.name, parameter.help);
        } else {
            const auto kind = parameter.default_text.empty() ? Setting::Kind::none : Setting::Kind::scalar;
            values_.push_back({kind, parameter.default_text, {}, parameter.name, given.place});
            if (found != nullptr) values_.back().parameter = found->parameter;
        }
        if (values_.back().given()) check(parameter);
    }
}

void Parameters::check(const Parameter& parameter) const {
    const Setting& value = setting(parameter.name);
    switch (parameter.kind) {
        case Parameter::Kind::integer:
            return check_range(parameter, value, static_cast<double>(integer(parameter.name)));
        case Parameter::Kind::number:
            return check_range(parameter, value, number(parameter.name));
        case Parameter::Kind::boolean:
            boolean(parameter.name);
            return;
        case Parameter::Kind::choice:
        case Parameter::Kind::text:
            return check_choice(parameter, value, value.scalar());
        case Parameter::Kind::length:
        case Parameter::Kind::step:
            if (!is_all(parameter.name)) check_length(parameter, value);
            return;
        case Parameter::Kind::names: {
            const auto words = names(parameter.name);
            for (const std::string& word : words) {
                check_choice(parameter, value, word);
                if (std::ranges::count(words, word) > 1) value.reject(fmt::format("'{}' is listed twice", word));
            }
            return;
        }
        case Parameter::Kind::structure:
            return;
    }
}

std::size_t Parameters::position(std::string_view name) const {
    const auto found = std::ranges::find(declared_, name, &Parameter::name);
    if (found == declared_.end()) fail("the stage declares no parameter '{}'", name);
    return found - declared_.begin();
}

const Setting& Parameters::setting(std::string_view name) const {
    return values_[position(name)];
}

Count Parameters::integer(std::string_view name) const {
    return setting(name).as(parse_integer);
}

double Parameters::number(std::string_view name) const {
    const std::string& unit = declared_[position(name)].unit;
    return setting(name).as([&](const std::string& text) {
        return unit_quantity(unit).dimension == Dimension::none ? parse_number(text) : parse_in_unit(text, unit);
    });
}

bool Parameters::boolean(std::string_view name) const {
    return setting(name).as(parse_boolean);
}

std::vector<std::string> Parameters::names(std::string_view name) const {
    std::vector<std::string> words;
    for (const Setting& item : setting(name).list()) {
        for (std::string_view rest = item.scalar(); !rest.empty();) {
            const std::string_view word = rest.substr(0, rest.find(','));
            words.emplace_back(trimmed(word));
            rest.remove_prefix(std::min(word.size() + 1, rest.size()));
        }
    }
    return words;
}

bool Parameters::is_all(std::string_view name) const {
    return has(name) && lower_case(text(name)) == "all";
}

Count Parameters::samples(std::string_view name, const Axis& axis, Count window) const {
    if (is_all(name)) {
        if (axis.length == unknown_length) throw LeftOut("'all' has no length in a pipe");
        return axis.length;
    }
    const Setting& value = setting(name);
    const Quantity given = value.as(parse_quantity);
    double count = given.value;
    if (given.dimension == Dimension::share) {
        count = std::max(1.0, count * static_cast<double>(window));
    } else if (given.dimension != Dimension::none) {
        const Quantity unit = unit_quantity(axis.unit);
        if (axis.unit.empty() || !axis.values.empty()) {
            fail("{} is '{}', but the axis '{}' has no evenly spaced coordinates; give a count of samples{}", name,
                 value.text, axis.name, axis.name == "time" ? ", or --set input.tsamp=..." : "");
        }
        if (unit.dimension != given.dimension) {
            value.reject(fmt::format("'{}' has the wrong unit for the axis '{}', which is in {}", value.text, axis.name,
                                     axis.unit));
        }
        const double one = std::abs(axis.step) * unit.value;
        count /= one;
        if (count < 0.5) {
            throw LeftOut(fmt::format("{} is '{}', less than one sample of {:g} {}", name, value.text,
                                      std::abs(axis.step), axis.unit),
                          std::string(name), std::to_string(std::min<Count>(axis.length, 16)));
        }
    }
    return std::llround(std::min(count, 0x1p52));
}

Count Parameters::window(std::string_view name, const Axis& axis) const {
    const Count length = samples(name, axis);
    if (length <= axis.length) return length;
    // A power of two suits every stage, transforms included.
    throw LeftOut(
        fmt::format("its {} of {} samples is longer than the {} along {}", name, length, axis.length, axis.name),
        std::string(name), std::to_string(std::bit_floor(static_cast<std::uint64_t>(axis.length))));
}

}  // namespace skymill
