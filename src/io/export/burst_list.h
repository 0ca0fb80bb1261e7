#pragma once

#include <map>
#include <vector>

#include "core/recording_info.h"
#include "core/table.h"

namespace skymill {

/// One row of the table of `single_pulse`, in the terms of other programs' lists.
struct ListedBurst {
    double snr = 0;
    double dm = 0;
    double time = 0;
    double sample = 0;
    /// In samples; at least 1.
    double width = 1;
    Count row = 0;

    long log2_width() const;
};

/// None of those lists has a place for the beam or for a mark of interference. So each beam has a list, even an empty
/// one, and interference is left out. The keys are the beams, and each list keeps the table's order.
std::map<double, std::vector<ListedBurst>> list_bursts(const Table& bursts, const RecordingInfo& recording);

}  // namespace skymill
