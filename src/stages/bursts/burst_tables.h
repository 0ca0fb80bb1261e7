#pragma once

#include "stages/bursts/boxcar_search.h"

namespace skymill {

/// One time resolution of a single-pulse search. Its lines are [beam][trial].
struct SearchedPart {
    Axis time;
    /// How many samples from before dedispersion were summed into each of its own.
    Count downsampling = 1;
    Count first_dm_index = 0;
    /// For each trial: its DM (NaN if unknown), and its delay across the band in seconds.
    std::vector<double> dms;
    std::vector<double> sweeps;
    BoxcarRequest request;
    /// The tables that `add_boxcar_search` returned for it.
    std::vector<TableId> tiers;
};

struct BurstSearch {
    std::vector<SearchedPart> parts;
    Axis beams;
    /// The length in seconds of the samples that the column `sample` counts.
    double tsamp = 0;
    /// A pulse in more than this share of the beams is interference.
    double coincidence = 0.5;
    /// Copied to the tables.
    Observation observation;
    Attributes attributes;
};

/// The table of bursts and that of events, made on the host from the parts' detections.
std::vector<TableId> add_burst_tables(Graph& graph, BurstSearch search);

}  // namespace skymill
