#pragma once

#include "core/recording_info.h"

namespace skymill {

/// Sets what the SIGPROC keywords in `info.header` say alike in a .fil and in filterbank HDF5: all but the shape, which
/// must be set already, and the position.
void describe_filterbank(RecordingInfo& info, const std::string& name);

}  // namespace skymill
