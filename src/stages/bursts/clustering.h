#pragma once

#include "stages/bursts/pulse_catalogue.h"
#include "stages/bursts/second_look.h"

namespace skymill {

/// One beam during one stretch of time, in which peaks are turned into pulses.
struct Stretch {
    Count beam = 0;
    FinderStamp stamp;
    /// Peaks before this time are settled now. Later ones wait, unless they may explain one that is settled.
    double due = 0;
    /// The pulses that are known nearby, strongest first.
    std::vector<PulseCatalogue::Entry> known;
    /// How many of the device's peaks may be measured, and how many of each second look's.
    Count budget = 0;
    /// What a peak is measured in, but for `hide_known`.
    std::function<PulseSurroundings(const BoxcarPeak&)> surroundings;
    /// The peaks of a second look, given the pulses that are known.
    std::function<std::vector<BoxcarPeak>(Look, const std::vector<PulseCatalogue::Entry>&, const HideKnown&)> look;
};

/// Enters the peaks that are due in the catalogue, as new pulses or as events of known ones, and takes them out of
/// `pending`. Returns the new pulses.
std::vector<PulseCatalogue::Entry> cluster_peaks(PulseCatalogue& catalogue, Stretch stretch,
                                                 std::vector<BoxcarPeak>& pending);

}  // namespace skymill
