#pragma once

#include "core/stream_info.h"

namespace skymill {

/// What the spectra of all days in a stack have in common.
struct SpectraSetup {
    SpectraSetup() = default;
    /// From the description of whitened spectra, and the channels that they were made of. Throws Error for others.
    SpectraSetup(const StreamInfo& spectra, const Axis& channels);
    /// From what `info` gave, without `blocks`.
    explicit SpectraSetup(const StreamInfo& stored);

    Axis beams;
    Axis frequencies;
    Count entries_per_bin = 1;
    /// The stretches of entries in which the noise is measured. A stack keeps those that it began with.
    std::vector<Range> blocks;
    /// Its `summed_band` holds the channels.
    Observation observation;
    /// The range of sidereal time and the site, where one was selected.
    Attributes patch;

    /// Of a float64 array [beam, bin].
    StreamInfo info() const;
    /// Why `other` cannot be added to spectra like these; empty if it can.
    std::string mismatch(const SpectraSetup& other) const;
};

}  // namespace skymill
