#include "core/attributes.h"

#include <fmt/format.h>

#include "core/error.h"

namespace skymill {

std::string to_text(const Value& value) {
    return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string text_in(const Attributes& attributes, const std::string& name) {
    const auto found = attributes.find(name);
    return found == attributes.end() ? "" : to_text(found->second);
}

std::optional<double> find_number(const Attributes& attributes, const std::string& name) {
    const auto found = attributes.find(name);
    if (found == attributes.end()) return std::nullopt;
    if (const auto* whole = std::get_if<Count>(&found->second)) return static_cast<double>(*whole);
    if (const auto* real = std::get_if<double>(&found->second)) return *real;
    return std::nullopt;
}

double number_attribute(const Attributes& attributes, const std::string& name) {
    const auto number = find_number(attributes, name);
    if (!number) fail("it lacks the attribute '{}'", name);
    return *number;
}

}  // namespace skymill
