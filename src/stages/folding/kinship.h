#pragma once

#include "stages/folding/candidate_refinement.h"

namespace skymill {

/// What the stronger sources of a recording account for in a fold.
struct Kinship {
    /// The fold's evidence without the harmonics that it shares with them, and its share of that with them. Both are 0 for
    /// a sideband, and for another piece of the same wandering mains.
    double own_snr = 0;
    double own_share = 1;
    /// The source that it owes the most to; null if it owes little to any.
    const FoldedCandidate* relative = nullptr;
};

/// All have been given their reasons.
Kinship kinship_of(const FoldedCandidate& source, std::span<FoldedCandidate* const> stronger, const FoldLayout& layout);

}  // namespace skymill
