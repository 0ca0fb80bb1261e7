#pragma once

#include <array>

namespace skymill::plot {

enum class ImageFormat { png, svg, pdf };

/// In the order of ImageFormat.
inline constexpr std::array image_extensions{"png", "svg", "pdf"};
/// What a file of each format has among its first bytes.
inline constexpr std::array image_signatures{"\x89PNG", "<svg", "%PDF"};

}  // namespace skymill::plot
