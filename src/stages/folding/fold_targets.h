#pragma once

#include "candidates/periodic.h"
#include "stages/folding/fold_layout.h"

namespace skymill {

/// Above this significance the searches clip a source, and tell neither its place nor its width well.
inline constexpr double saturating_sigma = 25;

/// Whether only a fold could show that the candidate is more than noise.
inline bool is_weak(const PeriodicCandidate& candidate) {
    return candidate.sigma < 0;
}

/// The width of the candidate's pulse as its search saw it, in turns; 0 if it has not been searched for.
double searched_duty(const PeriodicCandidate& candidate);

/// The most bins that a target gets.
Count most_fold_bins(const FoldLayout& layout);

/// How to fold `candidate` at `multiple` times its period. The beam and the DM are left to the caller. `smearing` is
/// that within a channel, in seconds.
FoldTarget fold_target(const PeriodicCandidate& candidate, Count multiple, double smearing, const FoldLayout& layout);

}  // namespace skymill
