#pragma once

#include "stages/folding/candidate_refinement.h"

namespace skymill {

struct VerdictRules {
    double threshold = default_pulsar_threshold;
    /// As in SearchCoverage.
    double least_dm = 0;
    Count beams = 1;
};

/// The harmonic of 50 or 60 Hz that `frequency` agrees with, or 0.
Count mains_harmonic_of(double frequency);

/// Why the folded source is taken for interference, in words; empty if it is not.
std::string reason_against(const FoldedCandidate& source, const VerdictRules& rules);

/// Whether `source` is only a harmonic, an alias or a sideband of `stronger`. Both have been judged. The samples are
/// `tsamp` apart and last `duration`.
bool belongs_to(const FoldedCandidate& source, const FoldedCandidate& stronger, double tsamp, double duration);

}  // namespace skymill
