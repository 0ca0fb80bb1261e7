#pragma once

#include <vector>

#include "candidates/periodic.h"
#include "stages/folding/fold_layout.h"

namespace skymill {

/// A candidate with what its fold showed.
struct FoldedCandidate {
    /// With the refined period and DM, and the fold's S/N and width.
    PeriodicCandidate candidate;
    RefinedFold fold;
    /// The DM at each point of `fold.curve`.
    std::vector<float> dm_trials;
};

struct RefinementRules {
    double dispersion_constant = 0;
    /// If false, the candidate is measured at the period and DM that it was folded at.
    bool search = true;
};

/// How many DMs the curve of S/N against DM has: 1 if there is no band to tell them apart.
Count dm_curve_length(const FoldLayout& layout);

/// Refines `candidate` from `cube`, which was folded at its period and at `dm`.
FoldedCandidate refine_candidate(const PeriodicCandidate& candidate, double dm, FoldCube cube, const FoldLayout& layout,
                                 const RefinementRules& rules);

}  // namespace skymill
