#pragma once

#include <optional>
#include <string>

namespace skymill {

/// "clip.cl:3", for a position in `text` that follows a `line_marker`.
std::optional<std::string> source_place(const std::string& text, std::size_t position);

/// A compiler's `log` for `text`, with files and lines where it has "<kernel>:67": NVIDIA's ignores `#line`.
std::string with_source_places(std::string log, const std::string& text);

}  // namespace skymill
