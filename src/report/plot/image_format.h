#pragma once

#include <array>

namespace skymill::plot {

enum class ImageFormat { png, svg, pdf };

/// In the order of ImageFormat.
inline constexpr std::array image_extensions{"png", "svg", "pdf"};

}  // namespace skymill::plot
