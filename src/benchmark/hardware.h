#pragma once

#include "benchmark/measurement.h"
#include "compute/fft/fft.h"

namespace skymill {

/// What other figures are a share of.
struct HardwareLimits {
    Measurement upload;
    Measurement download;
    Measurement memory;
};

/// Moves `bytes` at a time: over the bus from pinned memory and back, and within the device.
HardwareLimits measure_limits(Device& device, Count bytes);

struct FftCase {
    std::string name;
    FftShape shape;
    FftBackend backend = FftBackend::automatic;
};

std::vector<FftCase> fft_cases();

/// Batches of up to `bytes`, already on the device. The limit is to read and write each value once.
Measurement measure_fft(Device& device, const FftCase& fft, Count bytes, const HardwareLimits& limits);

}  // namespace skymill
