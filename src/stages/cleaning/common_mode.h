#pragma once

#include "stages/cleaning/normalize.h"

namespace skymill {

/// What the fitted zero-DM filter takes from the samples.
struct CommonMode {
    /// In series, with the band's Octaves in place of its channels. It is NaN in each chunk where the filter does not
    /// act.
    StreamId regressor{};
    /// In frames, two numbers for each cell: the multiple of the regressor to subtract, and the factor that then
    /// restores unit variance. They are 0 and 1 where the filter does not act.
    StreamId fits{};
};

/// `octave_sums` are those of Impulses, made from the cells that `channel_mask` keeps. The threshold is in standard
/// errors, and with an infinite one the filter never acts.
CommonMode add_common_mode(Graph& graph, const Normalized& input, StreamId channel_mask, StreamId octave_sums,
                           float threshold);

}  // namespace skymill
