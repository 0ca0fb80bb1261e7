#pragma once

#include <span>

#include "core/box.h"

namespace skymill {

/// Gives each missing sample the recent level of its own series, for formats whose readers know no NaN. The level is
/// the mean of the valid samples before it, which fades over 255 samples, or 0 if there has been none.
class GapFiller {
public:
    /// `row_shape` has the lengths of the axes after time.
    explicit GapFiller(std::vector<Count> row_shape);

    /// `values` is the dense array of `box`; each series comes in order of time.
    void fill(const Box& box, std::span<float> values);

private:
    std::vector<Count> row_shape_;
    std::vector<float> levels_;
    std::vector<std::uint8_t> seen_;
};

}  // namespace skymill
