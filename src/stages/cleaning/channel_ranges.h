#pragma once

#include <string>
#include <vector>

#include "core/stream_info.h"
#include "stages/setting.h"

namespace skymill {

/// Returns 1 for each channel that `ranges` names, and 0 for the others. `ranges` is a list of indices, frequencies,
/// and ranges {from, to} of either. An item that names no channel adds a warning.
std::vector<int> channels_in(const Setting& ranges, const StreamInfo& info, std::vector<std::string>& warnings);

}  // namespace skymill
