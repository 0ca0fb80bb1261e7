#pragma once

#include <stop_token>

#include "benchmark/measurement.h"
#include "compute/device_list.h"

namespace skymill {

struct BenchmarkSettings {
    /// Of each simulated recording; 0 for a size that suits the kind of device.
    Count bytes = 0;
    /// Only the transforms and pipelines whose names start with one of these, or all. The limits are always measured.
    std::vector<std::string> only;
    /// Told the name of each transform and pipeline before it runs.
    std::function<void(const std::string&)> on_start;
    std::stop_token stop;
};

/// The name of each transform and pipeline that `only` chooses. Throws UsageError if an entry chooses nothing.
std::vector<std::string> benchmark_names(const std::vector<std::string>& only);

/// What fails is marked so, and the rest is still measured. A stop ends it early.
std::vector<Measurement> run_benchmark(const DeviceInfo& info, const BenchmarkSettings& settings);

/// How many times as fast `measurement` is as its like among `others`, if both have a figure.
std::optional<double> speed_against(const Measurement& measurement, const std::vector<Measurement>& others);

}  // namespace skymill
