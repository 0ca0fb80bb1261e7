#pragma once

#include "stages/bursts/swept_band.h"
#include "stages/bursts/tier.h"

namespace skymill {

struct BandRequest {
    /// The rising DMs from which the trials are chosen.
    std::vector<double> dms;
    /// The narrowest share of the band to search.
    double narrowest = 1;
    /// Whether to search the whole band as well as its parts.
    bool whole_band = false;
    /// How many times further apart than `dedisperse` would put them the whole band's trials may be.
    double coarseness = 1;
    double threshold = 0;
};

/// Whether there are parts to search at all.
bool has_parts(const SweptBand& band, double narrowest);

/// Dedisperses `filterbank` in pieces. Returns a tier that has its series, trials, strip and sweep.
Tier add_band_trials(Graph& graph, const Resolution& filterbank, const DispersedBand& dispersed, const SweptBand& band,
                     const BandRequest& request);

}  // namespace skymill
