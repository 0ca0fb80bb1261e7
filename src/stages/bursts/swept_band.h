#pragma once

#include <vector>

#include "stages/dedispersion/dm_grid.h"

namespace skymill {

/// The band of a single-pulse search, from the highest frequency down, cut into the sub-bands in which pulses are
/// measured. A part of the band is a Range of those sub-bands. Throughout the search, times count in samples from
/// before any downsampling, and a delay is that of one unit of DM after the highest channel.
struct SweptBand {
    struct SubBand {
        /// Positions in `channels`.
        Range channels;
        /// The mean of its channels' delays, and the difference between the last and the first.
        double delay = 0;
        double spread = 0;
        /// Its edges in MHz; NaN if they are unknown.
        double high = 0;
        double low = 0;
    };

    /// The index in the stream of each channel, and its delay.
    std::vector<int> channels;
    std::vector<double> delays;
    std::vector<SubBand> sub_bands;

    static SweptBand of(const DispersedBand& band);
    /// For series whose channels are already summed, or that never had more than one.
    static SweptBand summed(double sweep, double high, double low);

    Count size() const { return std::ssize(sub_bands); }
    Range whole() const { return {0, size()}; }
    Range channels_in(Range part) const;
    /// The delays at the two ends of a part, and the mean over it.
    double first_delay(Range part) const;
    double last_delay(Range part) const;
    double mean_delay(Range part) const;
    double sweep(Range part) const { return last_delay(part) - first_delay(part); }
};

}  // namespace skymill
