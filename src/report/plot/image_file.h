#pragma once

#include "report/plot/figure.h"
#include "report/plot/image_format.h"

namespace skymill::plot {

/// The bytes of a file that shows `figure`, drawn with Cairo.
std::string image_file(const Figure& figure, ImageFormat format);

}  // namespace skymill::plot
