#include "report/plot/colour.h"

#include <array>
#include <cmath>
#include <numbers>

namespace skymill::plot {
namespace {

using Triple = std::array<double, 3>;

constexpr int map_entries = 128;
constexpr int path_points = 1024;

/// The conversion that defines Ottosson's Oklab, in which distance follows perceived difference.
Triple linear_rgb(const Triple& oklab) {
    const auto [lightness, a, b] = oklab;
    const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    return {4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s,
            -1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s,
            -0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s};
}

std::uint8_t encoded(double linear) {
    const double value = std::clamp(linear, 0.0, 1.0);
    const double curved = value <= 0.0031308 ? 12.92 * value : 1.055 * std::pow(value, 1 / 2.4) - 0.055;
    return static_cast<std::uint8_t>(std::lround(255 * curved));
}

/// A spiral through Oklab for `along` from 0 to 1. Its chroma dips at the blue-greens, where a screen has least.
Triple on_spiral(double along) {
    const double hue = (312 - 208 * along) * std::numbers::pi / 180;
    const double dip = (along - 0.4) / 0.27;
    const double chroma = 0.125 + 0.065 * along - 0.065 * std::exp(-dip * dip);
    return {0.26 + 0.67 * along, chroma * std::cos(hue), chroma * std::sin(hue)};
}

std::vector<Colour> evenly_along_spiral() {
    std::vector<double> distances{0};
    for (int i = 1; i <= path_points; ++i) {
        const Triple from = on_spiral((i - 1.0) / path_points);
        const Triple to = on_spiral(static_cast<double>(i) / path_points);
        distances.push_back(distances.back() + std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]));
    }
    std::vector<Colour> map;
    for (int entry = 0; entry < map_entries; ++entry) {
        const auto reached = std::ranges::lower_bound(distances, distances.back() * entry / (map_entries - 1));
        const Triple rgb = linear_rgb(on_spiral(static_cast<double>(reached - distances.begin()) / path_points));
        map.push_back({encoded(rgb[0]), encoded(rgb[1]), encoded(rgb[2])});
    }
    return map;
}

}  // namespace

Colour series_colour(Count index) {
    constexpr std::array<Colour, 8> series{colours::blue,   {226, 128, 20}, {20, 150, 116}, {176, 48, 96},
                                           {104, 176, 228}, {70, 50, 110},  {190, 180, 40}, {120, 76, 44}};
    return series[index % std::ssize(series)];
}

const std::vector<Colour>& colour_map() {
    static const std::vector<Colour> map = evenly_along_spiral();
    return map;
}

}  // namespace skymill::plot
