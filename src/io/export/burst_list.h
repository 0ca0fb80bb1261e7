#pragma once

#include <map>
#include <vector>

#include "candidates/burst.h"
#include "core/recording_info.h"

namespace skymill {

/// A burst with its width as other programs' lists count it.
struct ListedBurst : Burst {
    /// At least 1.
    double width_in_samples = 1;

    long log2_width() const;
};

/// None of those lists has a place for the beam or for a mark of interference. So each beam has a list, even an empty
/// one, and interference is left out. The keys are the beams, and each list keeps the table's order.
/// A table of events is listed as if each were a burst.
std::map<double, std::vector<ListedBurst>> list_bursts(const Table& bursts, const RecordingInfo& recording);

}  // namespace skymill
