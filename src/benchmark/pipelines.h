#pragma once

#include <stop_token>

#include "benchmark/hardware.h"
#include "benchmark/workloads.h"

namespace skymill {

/// The whole pipeline, from the page cache to results in the host's memory, then each of its stages by the time of its
/// kernels. `device` must be timed.
std::vector<Measurement> measure_pipeline(Device& device, const Workload& workload, SimulatedRecordings& recordings,
                                          const HardwareLimits& limits, const std::stop_token& stop);

}  // namespace skymill
