#pragma once

#include "core/text.h"

namespace skymill {

/// The parts of `text` between separators, trimmed. Empty text has none.
inline std::vector<std::string> fields(std::string_view text, char separator) {
    std::vector<std::string> found;
    for (std::size_t start = 0; !text.empty() && start <= text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        found.emplace_back(trimmed(text.substr(start, end - start)));
        start = end + 1;
    }
    return found;
}

}  // namespace skymill
