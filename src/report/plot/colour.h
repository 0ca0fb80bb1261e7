#pragma once

#include <cstdint>
#include <vector>

#include "core/count.h"

namespace skymill::plot {

/// sRGB.
struct Colour {
    std::uint8_t red = 0;
    std::uint8_t green = 0;
    std::uint8_t blue = 0;
    std::uint8_t opacity = 255;

    constexpr Colour faded(double share) const {
        return {red, green, blue, static_cast<std::uint8_t>(opacity * share)};
    }
    friend constexpr bool operator==(Colour, Colour) = default;
};

namespace colours {
inline constexpr Colour none{0, 0, 0, 0};
inline constexpr Colour paper{255, 255, 255};
inline constexpr Colour ink{28, 34, 44};
inline constexpr Colour muted{96, 105, 118};
inline constexpr Colour grid{230, 233, 238};
inline constexpr Colour missing{214, 214, 214};
inline constexpr Colour blue{24, 92, 166};
inline constexpr Colour red{205, 62, 38};
}  // namespace colours

/// The colour of the `index`th of several lines or kinds. They differ in lightness as well as in hue.
Colour series_colour(Count index);

/// From dark violet through teal to yellow, in steps that look equal and with lightness rising all the way. No entry
/// is grey, which is kept for missing values.
const std::vector<Colour>& colour_map();

}  // namespace skymill::plot
