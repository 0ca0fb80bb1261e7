#pragma once

#include <vector>

#include "core/stream_info.h"
#include "stages/folding/refine.h"

namespace skymill {

/// How a stream of channels is divided into phase bins, sub-integrations and sub-bands for folding.
struct FoldLayout {
    FoldLayout(const StreamInfo& stream, Count phase_bins, Count most_subints, Count most_subbands);

    Axis time;
    Count bins;
    /// The rows in a sub-integration.
    Count subint_length = 1;
    /// The channels from the lowest frequency up, and where in that list each sub-band starts and the last ends.
    std::vector<int> channels;
    std::vector<int> subband_starts;
    /// The frequency of each of `channels`, in MHz.
    std::vector<double> frequencies;

    double duration() const { return time.step * static_cast<double>(time.length); }
    Count subints() const { return ceil_div(time.length, subint_length); }
    Count subbands() const { return std::ssize(subband_starts) - 1; }
    /// The seconds by which the `index`th of `channels` arrives after the highest.
    double delay(Count index, double dm, double dispersion_constant) const;
    /// The middles of the sub-integrations in seconds, and of the sub-bands in MHz.
    Axis subint_axis() const;
    Axis subband_axis() const;
    FoldCube empty_cube(double period) const;
};

}  // namespace skymill
