#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/count.h"

namespace skymill {

/// One figure of a benchmark. Its kind, name and pipeline are the same on every device.
struct Measurement {
    enum class Kind { limit, fft, pipeline, stage };

    Kind kind = Kind::limit;
    std::string name;
    /// For a stage: the pipeline that it ran in.
    std::string pipeline;

    /// The median of the runs; 0 where there is no figure, and `note` says why.
    double seconds = 0;
    /// Of the recording for a pipeline; otherwise those read plus those written.
    Count bytes = 0;
    /// The least time in which `limit` would let those bytes through.
    double least_seconds = 0;
    std::string limit;
    /// The length of a pipeline's recording.
    double sky_seconds = 0;
    std::string note;
    bool failed = false;

    double rate() const { return static_cast<double>(bytes) / seconds; }
};

/// Of the times that `run` returns. It is called up to five times: fewer once they add up to `enough` seconds.
double median_seconds(const std::function<double()>& run, double enough);

}  // namespace skymill
