#pragma once

#include <string>
#include <vector>

#include "core/count.h"

namespace skymill {

/// A user's OpenCL C, with comments blanked, Unix line ends, and their own includes put in. `#line` markers keep
/// every line's place.
struct KernelFile {
    /// As the pipeline gives it.
    std::string name;
    std::string text;
    /// The file and those that it includes.
    std::vector<std::string> paths;

    /// "clip.cl:3", for a position in `text`.
    std::string place(std::size_t position) const;
};

/// `name` is relative to `folder`. Throws UsageError.
KernelFile read_kernel_file(const std::string& folder, const std::string& name);

}  // namespace skymill
