#include "stages/pulsars/noise_blocks.h"

namespace skymill {

std::vector<Count> noise_block_edges(Count bins, Count widest) {
    constexpr double growth = 0.35;
    std::vector<Count> edges{first_whitened_bin};
    while (edges.back() < bins) {
        const auto grown = static_cast<Count>(growth * static_cast<double>(edges.back()));
        const Count width = std::clamp(grown, narrowest_noise_block, widest);
        const Count left = bins - edges.back();
        edges.push_back(edges.back() + (left > width + width / 2 ? width : left > widest ? left / 2 : left));
    }
    return edges;
}

}  // namespace skymill
