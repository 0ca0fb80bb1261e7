#pragma once

#include "stages/folding/candidate_refinement.h"

namespace skymill {

struct VerdictRules {
    double threshold = default_pulsar_threshold;
    /// As in SearchCoverage.
    double least_dm = 0;
    Count beams = 1;
    double trials = not_measured;
    /// Whether the sources get new ids. A list with weak candidates is mostly noise, so its ids would have long gaps.
    bool renumbers = false;
};

/// The harmonic of 50 or 60 Hz that `frequency` agrees with, or 0.
Count mains_harmonic_of(double frequency);

/// Whether the source's DM is plainly above 0.
bool is_dispersed(const FoldedCandidate& source);
/// Whether it fills so little of the band that it is as strong at any DM.
bool is_narrowband(const FoldedCandidate& source);
/// Whether the fold shows the signal that the search saw.
bool is_borne_out(const FoldedCandidate& source);
/// Why the source is taken for interference, in words; empty if it is not.
std::string reason_against(const FoldedCandidate& source, const VerdictRules& rules);

}  // namespace skymill
