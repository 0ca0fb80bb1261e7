#pragma once

#include "io/read/reader.h"

namespace skymill::test {

/// A whole recording, as its reader gives it.
struct ReadBack {
    explicit ReadBack(const std::string& path);

    float at(Count time, Count beam, Count pol, Count channel) const;

    RecordingInfo info;
    std::vector<float> values;
};

}  // namespace skymill::test
