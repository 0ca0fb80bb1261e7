#pragma once

#include <string>
#include <vector>

#include "stages/cleaning/detector.h"

namespace skymill {

/// Bit i of a mask stands for reason i. The first three are "missing", "dead" and "user", and the detectors follow.
const std::vector<std::string>& flag_reasons();

/// Streams in frames with a value for each cell.
struct ChannelFlags {
    /// 0 for a cell that is kept, else the sum of its reasons' bits.
    StreamId mask{};
    /// The samples in each cell that are neither missing nor padding.
    StreamId counts{};
};

/// Adds each detector whose threshold in `parameters` is above 0, and joins their masks into one.
ChannelFlags add_channel_flags(const Cells& cells, const Parameters& parameters);

}  // namespace skymill
