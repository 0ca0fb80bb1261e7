#pragma once

#include "stages/stage.h"

namespace skymill {

/// The input rows that go with output row r: `history + window` of them, from `r * step - history`.
struct RowWindow {
    Count history = 0;
    Count window = 1;
    Count step = 1;

    Range rows_for(Range output_rows) const {
        return {output_rows.first * step - history, (output_rows.count - 1) * step + history + window};
    }
};

/// What a `kernel` stage reads and makes.
struct KernelShape {
    RowWindow rows;
    Contract contract;
};

/// From the stage's inputs and its parameters `history`, `window`, `step`, `shape`, `drop`, `type`, `unit` and
/// `independent`. `names` are those of the inputs.
KernelShape kernel_shape(const StageContext& context, const std::vector<std::string>& names);

}  // namespace skymill
