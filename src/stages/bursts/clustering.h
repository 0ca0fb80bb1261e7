#pragma once

#include <vector>

#include "core/count.h"

namespace skymill {

/// A boxcar above the threshold. Times are in seconds.
struct Detection {
    double snr = 0;
    double time = 0;  ///< Of its centre, at the highest frequency.
    double width = 0;
    double dm = 0;
    /// The delay across the band at its DM, and how much that differs at the next trial, within 1 to 8 samples.
    double sweep = 0;
    double sweep_step = 0;
    Count dm_index = 0;
    Count beam = 0;  ///< An index into the axis.
};

/// Strongest first, with every tie broken.
bool is_stronger(const Detection& a, const Detection& b);

/// The events of one pulse in one beam.
struct Cluster {
    Detection peak;
    Count members = 0;
    double first_time = 0;
    double last_time = 0;
    /// The beams that have a pulse at this time and DM, its own among them.
    Count beams = 1;
};

struct Clusters {
    /// Strongest first.
    std::vector<Cluster> clusters;
    /// For each event.
    std::vector<Count> cluster_of;
};

/// `events` are in the order of `is_stronger`. An event joins a stronger one beside it in time, DM and width, or else a
/// pulse whose smeared signal leaves less than `threshold` of it unexplained. `channels` were summed in each series.
Clusters cluster_events(const std::vector<Detection>& events, double threshold, Count channels);

}  // namespace skymill
