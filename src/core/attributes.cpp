#include "core/attributes.h"

#include <fmt/core.h>

namespace skymill {

std::string to_text(const Value& value) {
    return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

}  // namespace skymill
