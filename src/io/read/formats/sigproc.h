#pragma once

#include <optional>

#include "core/recording_info.h"

namespace skymill {

struct SigprocHeader {
    Attributes fields;
    /// Empty unless the header lists each channel's frequency.
    std::vector<double> channel_table;
    std::vector<std::string> unknown_keys;
    Count bytes = 0;
};

/// Nothing if `bytes` end before the header does. Throws Error, with `name` and the offset, for damage.
std::optional<SigprocHeader> parse_sigproc_header(std::string_view bytes, const std::string& name);

/// Sets what the SIGPROC keywords in `info.header` say alike in a .fil and in filterbank HDF5: all but the shape, which
/// must be set already, and the position.
void describe_filterbank(RecordingInfo& info, const std::string& name);

}  // namespace skymill
