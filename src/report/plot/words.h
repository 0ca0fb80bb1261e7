#pragma once

#include <string>
#include <string_view>

#include "core/count.h"

/// Text and numbers as figures and the page show them.
namespace skymill::plot {

/// Valid UTF-8 with no control codes, whatever `bytes` holds.
std::string legible(std::string_view bytes);
/// `legible`, and safe as the content of an HTML or SVG element or quoted attribute.
std::string escaped(std::string_view bytes);

/// About the width in pixels, erring on the wide side: the page's font is the reader's own.
double text_width(std::string_view text, double size);
/// `text`, with its middle replaced by an ellipsis if it is wider than `width`.
std::string shortened(std::string_view text, double size, double width);

std::string capitalised(std::string text);

/// "10⁻³"
std::string power_of_ten(int exponent);
/// With `decimals` after the point, a true minus sign, and none on zero. NaN is a dash.
std::string fixed(double value, int decimals);
/// To `digits` significant digits, or to the unit if that is more; very large and small values with a power of ten.
std::string rounded(double value, int digits = 4);
/// "714.5 ms"
std::string period_text(double seconds, int digits = 4);
/// "12.5%"
std::string percent(double share);
/// "pc/cm^3" as "pc/cm³".
std::string unit_text(std::string_view unit);

}  // namespace skymill::plot
