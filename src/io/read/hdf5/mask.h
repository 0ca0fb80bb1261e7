#pragma once

#include "io/read/format.h"
#include "io/read/hdf5/input_file.h"

namespace skymill {

/// `data`, with each sample missing where the file's /mask is not 0. Most writers leave that dataset empty, and `data`
/// is then returned as it is. `axes` are those of /data.
Opened with_mask(Opened data, const Hdf5Input& input, const std::vector<RecordingAxis>& axes);

}  // namespace skymill
