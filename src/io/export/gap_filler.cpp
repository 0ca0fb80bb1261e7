#include "io/export/gap_filler.h"

#include <cmath>
#include <numeric>

namespace skymill {

GapFiller::GapFiller(std::vector<Count> row_shape)
    : row_shape_(std::move(row_shape)),
      levels_(std::accumulate(row_shape_.begin(), row_shape_.end(), Count{1}, std::multiplies())),
      seen_(levels_.size()) {}

void GapFiller::fill(const Box& box, std::span<float> values) {
    std::vector<Range> runs;
    for_each_run(row_shape_, Box(box.begin() + 1, box.end()), [&](Count first, Count count) {
        runs.push_back({first, count});
    });
    float* value = values.data();
    for (Count row = 0; row < box[0].count; ++row) {
        for (const Range run : runs) {
            for (Count series = run.first; series < run.end(); ++series, ++value) {
                if (std::isfinite(*value)) {
                    if (seen_[series] < UINT8_MAX) ++seen_[series];
                    levels_[series] += (*value - levels_[series]) / static_cast<float>(seen_[series]);
                } else {
                    *value = levels_[series];
                }
            }
        }
    }
}

}  // namespace skymill
