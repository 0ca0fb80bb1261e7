#pragma once

#include "core/text.h"

namespace skymill {

/// The parts of `text` between separators, trimmed. There is always at least one.
inline std::vector<std::string> trimmed_fields(std::string_view text, char separator) {
    std::vector<std::string> found;
    for (std::size_t first = 0; first <= text.size();) {
        const std::size_t end = std::min(text.find(separator, first), text.size());
        found.emplace_back(trimmed(text.substr(first, end - first)));
        first = end + 1;
    }
    return found;
}

}  // namespace skymill
