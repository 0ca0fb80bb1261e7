#pragma once

#include <string>
#include <vector>

namespace skymill {

/// Lines of indented columns. The first `left_columns` are aligned left, the others right.
std::string text_table(const std::vector<std::vector<std::string>>& rows, std::size_t left_columns = 0);

}  // namespace skymill
