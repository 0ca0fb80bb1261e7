#pragma once

#include "stages/folding/candidate_refinement.h"

namespace skymill {

/// What the stronger sources of a recording account for in a fold.
struct Kinship {
    /// The fold's evidence without the harmonics that it shares with them, and the share of the pulse's height that is
    /// left. Both are 0 for a sideband, and for another piece of the same wandering mains; the first is 0 for what may
    /// have leaked from a far brighter source.
    double own_snr = 0;
    double own_share = 1;
    /// The source that it owes the most to; null if it owes little to any.
    const FoldedCandidate* relative = nullptr;
};

/// All have been given their reasons.
Kinship kinship_of(const FoldedCandidate& source, std::span<FoldedCandidate* const> stronger, const FoldLayout& layout);

}  // namespace skymill
