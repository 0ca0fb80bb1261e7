#include "core/attributes.h"

#include <fmt/format.h>

namespace skymill {

std::string to_text(const Value& value) {
    return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string text_in(const Attributes& attributes, const std::string& name) {
    const auto found = attributes.find(name);
    return found == attributes.end() ? "" : to_text(found->second);
}

}  // namespace skymill
