#pragma once

#include "stages/bursts/boxcar_search.h"
#include "stages/bursts/burst_search.h"

namespace skymill {

/// What one finder reads. A finder turns the peaks of some tiers into pulses, one stretch of time after another.
struct FinderPlan {
    /// A waterfall has this many pixels after the pulse. Before it there are enough to measure the noise.
    static constexpr Count pixels_after = 192;
    Count pixels_before = 0;

    struct TierInput {
        std::shared_ptr<const Tier> tier;
        /// The input of its PeakStreams::counts, which that of the peaks follows.
        std::size_t counts = 0;
        /// The input of each of its resolutions.
        std::vector<std::size_t> resolutions;
    };
    std::vector<TierInput> tiers;
    /// The input of BurstSearch::impulses, which only the first finder has.
    std::optional<std::size_t> impulses;

    /// In samples: the length of a stretch, and how far beyond its end and before its start the finder can see.
    Count stretch = 0;
    Count ahead = 0;
    Count behind = 0;
    /// Each row of work is a stretch.
    Contract contract;
};

/// Tiers that wait about as long for their samples share a finder, so that their peaks are taken from the strongest
/// down. The others have later finders, and do not hold these back.
std::vector<std::vector<std::shared_ptr<Tier>>> share_out_tiers(const Graph& graph, const BurstSearch& search);

/// Adds the searches of `tiers`. `earlier` is the output of the finder before, which has a row for each of its
/// stretches.
struct EarlierFinder {
    StreamId progress{};
    Count stretch = 0;
};
FinderPlan plan_finder(Graph& graph, const BurstSearch& search, const std::vector<std::shared_ptr<Tier>>& tiers,
                       std::optional<EarlierFinder> earlier);

}  // namespace skymill
