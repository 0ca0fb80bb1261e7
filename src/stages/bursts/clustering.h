#pragma once

#include <vector>

#include "core/count.h"

namespace skymill {

/// A boxcar above the threshold. Times are in seconds.
struct Detection {
    double snr = 0;
    double time = 0;  ///< When its centre arrives at the highest frequency.
    double width = 0;
    double dm = 0;
    /// The dispersion delay across the band at its DM.
    double sweep = 0;
    /// How much that delay differs at the next DM trial, limited to between 1 and 8 samples.
    double sweep_step = 0;
    Count dm_index = 0;
    Count beam = 0;  ///< An index into the axis `beam`.
};

/// Orders events by falling S/N. Ties are broken, so the order does not depend on how they came.
bool is_stronger(const Detection& a, const Detection& b);

/// The events of one pulse in one beam.
struct Cluster {
    Detection peak;
    Count members = 0;
    double first_time = 0;
    double last_time = 0;
    /// How many beams have a pulse at this time and DM, its own among them.
    Count beams = 1;
};

struct Clusters {
    /// Strongest first.
    std::vector<Cluster> clusters;
    /// For each event, the index of its cluster.
    std::vector<Count> cluster_of;
};

/// `events` are in the order of `is_stronger`, `threshold` is the S/N that they passed, and `channels` is how many were
/// summed in each series.
Clusters cluster_events(const std::vector<Detection>& events, double threshold, Count channels);

}  // namespace skymill
