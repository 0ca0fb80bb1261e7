#pragma once

#include <vector>

#include "core/attributes.h"
#include "io/read/source.h"

namespace skymill {

struct SigprocHeader {
    Attributes fields;
    /// Empty unless the header lists each channel's frequency.
    std::vector<double> channel_table;
    std::vector<std::string> unknown_keys;
    Count bytes = 0;
};

bool has_sigproc_signature(std::string_view head);

/// Throws Error, with the offset, for damage.
SigprocHeader read_sigproc_header(Source& source);

}  // namespace skymill
