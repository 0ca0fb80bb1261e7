#pragma once

#include <string>

#include "core/recording_info.h"

namespace skymill {

/// The channels that were summed into a series, in MHz.
struct SummedBand : Observation::Band {
    double channel_width = 0;

    double bandwidth() const { return highest - lowest + channel_width; }
};

/// That of `observation`, or else all of the recording's.
SummedBand summed_band(const Observation& observation, const RecordingInfo& recording);

/// The .inf by which PRESTO knows a dedispersed series.
struct PrestoInf {
    /// Of the files, with no extension.
    std::string name;
    Observation observation;
    SummedBand band;
    double epoch = 0;
    double tsamp = 0;
    double dm = 0;
    Count samples = 0;
    /// Whether one sample of padding follows `samples`.
    bool padded = false;

    std::string text() const;
};

}  // namespace skymill
