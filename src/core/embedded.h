#pragma once

#include <span>
#include <string_view>

namespace skymill {

/// A text file that the build put into the program; see `skymill_embed` in cmake/layers.cmake.
struct EmbeddedFile {
    std::string_view name;
    std::string_view text;
};

}  // namespace skymill
