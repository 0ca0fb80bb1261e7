#include "findings/text_table.h"

#include <algorithm>

namespace skymill {

std::string text_table(const std::vector<std::vector<std::string>>& rows, std::size_t left_columns) {
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    std::string text;
    for (const auto& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths[i] - row[i].size(), ' ');
            text.append("  ").append(i < left_columns ? row[i] + padding : padding + row[i]);
        }
        text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
    }
    return text;
}

}  // namespace skymill
