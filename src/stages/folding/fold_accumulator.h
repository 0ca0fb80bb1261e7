#pragma once

#include "stages/folding/fold_layout.h"
#include "stages/operator.h"

namespace skymill {

/// What to fold at. The period is that at the middle of the recording, and the DM is what the channels still have.
struct FoldTarget {
    double period = 1;
    double dm = 0;
    double acceleration = 0;
    /// An index into the stream's `beam` axis.
    Count beam = 0;
};

/// The device's side of `fold`: adds the rows of each call to one cube for each target, on the host.
class FoldAccumulator {
public:
    FoldAccumulator(const FoldLayout& layout, std::vector<FoldTarget> targets, double dispersion_constant);

    static Count scratch_bytes(const FoldLayout& layout, Count targets, Count rows);

    void start(Work& work);
    void process(Work& work);
    void finish();

    const std::vector<FoldTarget>& targets() const { return targets_; }
    /// One for each target. They are complete once all downloads have been consumed.
    std::vector<FoldCube>& cubes() { return cubes_; }

private:
    /// A target whose beam is in the tile.
    struct Active {
        Count index;
        /// The most rows by which a channel lags behind the earliest of its sub-band.
        Count longest_lag;
        /// Where its entries start in `delays_`.
        Count first_delay;
    };

    /// `rows` are within one sub-integration.
    void fold_rows(Work& work, Range rows);
    void fold_one(Work& work, Range rows, const Active& active, const Slice& phases, const Slice& totals);

    const FoldLayout& layout_;
    std::vector<FoldTarget> targets_;
    double dispersion_constant_;
    std::vector<FoldCube> cubes_;
    std::vector<Active> active_;
    Buffer channels_;
    Buffer subband_starts_;
    Buffer delays_;
};

}  // namespace skymill
