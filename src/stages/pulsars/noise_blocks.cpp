#include "stages/pulsars/noise_blocks.h"

namespace skymill {

std::vector<Count> noise_block_edges(Count bins, Count widest) {
    // A block is about a third as wide as its distance from 0 Hz. Red noise that falls as 1 / f^2 then changes by less
    // than a factor of two across it.
    constexpr double growth = 0.35;
    std::vector<Count> edges{first_whitened_bin};
    while (edges.back() < bins) {
        const auto grown = static_cast<Count>(growth * static_cast<double>(edges.back()));
        const Count width = std::clamp(grown, narrowest_noise_block, widest);
        const Count left = bins - edges.back();
        // The last block takes in a short remainder, or shares it with the one before if it would grow too wide.
        edges.push_back(edges.back() + (left > width + width / 2 ? width : left > widest ? left / 2 : left));
    }
    return edges;
}

}  // namespace skymill
