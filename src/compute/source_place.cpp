#include "compute/source_place.h"

#include <fmt/format.h>

#include <cstdlib>

#include "core/count.h"

namespace skymill {

std::optional<std::string> source_place(const std::string& text, std::size_t position) {
    constexpr std::string_view marker = "#line ";
    const std::size_t start = text.rfind(marker, position);
    const std::size_t end = text.find('\n', start);
    const std::size_t quote = text.find('"', start);
    if (end > position || quote > end) return std::nullopt;
    const Count first = std::strtol(text.c_str() + start + marker.size(), nullptr, 10);
    return fmt::format("{}:{}", text.substr(quote + 1, end - quote - 2),
                       first + std::count(text.data() + end, text.data() + position, '\n') - 1);
}

std::string with_source_places(std::string log, const std::string& text) {
    constexpr std::string_view unnamed = "<kernel>:";
    for (auto at = log.find(unnamed); at != std::string::npos; at = log.find(unnamed, at + 1)) {
        char* end = nullptr;
        std::size_t position = 0;
        for (long line = std::strtol(log.c_str() + at + unnamed.size(), &end, 10); line > 1; --line) {
            position = std::min(text.find('\n', position), text.size() - 1) + 1;
        }
        if (const auto place = source_place(text, position)) log.replace(at, end - log.c_str() - at, *place);
    }
    return log;
}

}  // namespace skymill
