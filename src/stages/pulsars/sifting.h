#pragma once

#include <optional>
#include <vector>

#include "candidates/periodic.h"
#include "stages/pulsars/peaks.h"

namespace skymill {

inline constexpr double default_shortest_period = 0.0005;
inline constexpr double default_longest_period = 20;
/// Of each search in each beam. It bounds the time that sifting takes.
inline constexpr Count most_sifted_sources = 2000;

struct SiftRules {
    double threshold = default_pulsar_threshold;
    /// A source that is strongest below this DM is interference, if its DM is known to within twice as much.
    double least_dm = 0;
    /// How many DM trials must show a source. It applies only where the trials are close enough together to do so.
    Count least_hits = 1;
    /// The delay across the band for a DM of 1, in seconds.
    double sweep = 0;
    /// How many beams were searched.
    Count beams = 1;
    /// How many channels were summed into each series.
    Count channels = unknown_length;
};

struct SiftedSource {
    /// The most significant of the peaks at its fundamental, and the best fast fold there if there is one.
    Peak peak;
    std::optional<Peak> fold;
    /// In how many DM trials of its best beam, and in how many beams, it was seen.
    Count dm_hits = 1;
    Count beams = 1;
    /// As in PeriodicCandidate.
    double beam_share = not_measured;
};

/// Each list is strongest first.
struct Sifted {
    std::vector<SiftedSource> sources;
    std::vector<SiftedSource> undispersed;
    std::vector<SiftedSource> in_too_few_trials;
    /// The beams that had more than `most_sifted_sources`, of which the weakest are missing.
    Count full_beams = 0;
};

/// Finds the fewest sources that explain `peaks`, which may be of both kinds.
Sifted sift_peaks(const std::vector<Peak>& peaks, const SiftRules& rules);

/// The sources as candidates that are not yet folded, with ids that count from `first_id`.
std::vector<PeriodicCandidate> as_candidates(const std::vector<SiftedSource>& sources, Count first_id = 0);

}  // namespace skymill
