#pragma once

#include "stages/folding/fold_layout.h"

namespace skymill {

/// Targets that are folded from the same sub-band series.
struct FoldGroup {
    Count beam = 0;
    Count downsampling = 1;
    /// By how many of the downsampled rows each of the layout's channels lags behind the earliest of its sub-band.
    std::vector<int> lags;
    Count longest_lag = 0;

    struct Member {
        /// An index into the targets.
        Count target = 0;
        /// For each sub-band, the downsampled rows by which its series has this target's pulse late.
        std::vector<double> delays;
    };
    std::vector<Member> members;
};

/// As few groups as the targets' `smearing` allows, in order of their downsampling.
std::vector<FoldGroup> fold_groups(const FoldLayout& layout, const std::vector<FoldTarget>& targets,
                                   double dispersion_constant);

}  // namespace skymill
