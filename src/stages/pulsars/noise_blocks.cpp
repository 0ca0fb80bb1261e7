#include "stages/pulsars/noise_blocks.h"

namespace skymill {

std::vector<Count> noise_block_edges(Count bins, Count widest) {
    std::vector<Count> edges{first_whitened_bin};
    while (edges.back() < bins) {
        const auto grown = static_cast<Count>(noise_block_growth * static_cast<double>(edges.back()));
        const Count width = std::clamp(grown, narrowest_noise_block, widest);
        edges.push_back(bins - edges.back() <= width + width / 2 ? bins : edges.back() + width);
    }
    return edges;
}

}  // namespace skymill
