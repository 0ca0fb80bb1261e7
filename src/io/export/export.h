#pragma once

#include <string>

namespace skymill {

/// One output, written in one other program's format.
struct Export {
    /// An output's id, which covers all its parts and datasets, or "id.dataset" for one dataset.
    std::string from;
    std::string format;
    /// Empty for files beside the result, or "-" for standard output.
    std::string to;
};

}  // namespace skymill
