#pragma once

#include "compute/device_list.h"
#include "compute/queue.h"

namespace skymill {

/// What a compiled kernel needs on one device. Its own largest group is left out: some drivers understate it.
struct KernelLimits {
    /// From `reqd_work_group_size`, or 0.
    Count required_group = 0;
    /// Its own `local` arrays, and any `local` arguments that have been set.
    Count local_bytes = 0;
};

KernelLimits limits_of(const Kernel& kernel, const DeviceInfo& device);

}  // namespace skymill
