#include "stages/cleaning/octaves.h"

#include <algorithm>
#include <cmath>

namespace skymill {

Octaves::Octaves(const Axis& channel) : edges{0} {
    // With fewer channels, the sum of a part would be mostly its own channels' noise.
    constexpr Count least_channels = 16;
    const double first = channel.at(0);
    const double last = channel.at(channel.length - 1);
    const double span = channel.unit == "MHz" && first > 0 && last > 0 ? std::log2(last / first) : 0;
    const double parts = std::max(std::round(std::abs(span)), 1.0);
    const auto part_of = [&](Count index) { return std::floor(parts * std::log2(channel.at(index) / first) / span); };
    const auto end_part = [&](Count end) {
        edges.push_back(static_cast<int>((edges.back() + end) / 2));
        edges.push_back(static_cast<int>(end));
    };
    for (Count index = 1; parts > 1 && index + least_channels <= channel.length; ++index) {
        if (index - edges.back() >= least_channels && part_of(index) > part_of(edges.back())) end_part(index);
    }
    end_part(channel.length);
}

}  // namespace skymill
