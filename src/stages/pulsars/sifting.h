#pragma once

#include "stages/pulsars/peaks.h"

namespace skymill {

inline constexpr double default_pulsar_threshold = 4;
inline constexpr double default_shortest_period = 0.0005;
inline constexpr double default_longest_period = 20;

/// A sum echoes a higher frequency if, beside the harmonics that the two share, its own have less than this share of
/// their mean power above the noise.
inline constexpr double echo_share = 0.1;
bool is_echo(const Peak& peak);

struct SiftRules {
    double threshold = default_pulsar_threshold;
    /// A source that is strongest below this DM is interference, if its DM is known to within twice as much.
    double least_dm = 0;
    /// The DM trials that must show a source, wherever its neighbours are near enough to show it.
    Count least_hits = 1;
    /// The delay across the band for a DM of 1, in seconds.
    double sweep = 0;
};

struct SiftedSource {
    /// The best of the peaks at its fundamental.
    Peak peak;
    /// In how many DM trials of its best beam, and in how many beams, it was seen.
    Count dm_hits = 1;
    Count beams = 1;
};

/// Each list is strongest first.
struct Sifted {
    std::vector<SiftedSource> sources;
    std::vector<SiftedSource> undispersed;
    std::vector<SiftedSource> in_too_few_trials;
};

/// Finds the fewest sources that explain `peaks`.
Sifted sift_peaks(const std::vector<Peak>& peaks, const SiftRules& rules);

/// The columns of /pulsars, with nothing folded yet, and the frame of its periods.
Table source_table(const std::vector<SiftedSource>& sources, const Observation& observation);

}  // namespace skymill
