#pragma once

#include "compute/device_list.h"
#include "compute/queue.h"

namespace skymill {

/// What a compiled kernel needs and allows on one device.
struct KernelLimits {
    Count largest_group = 0;
    /// From `reqd_work_group_size`, or 0.
    Count required_group = 0;
    /// Its own `local` arrays, and any `local` arguments that have been set.
    Count local_bytes = 0;
};

KernelLimits limits_of(const Kernel& kernel, const DeviceInfo& device);

}  // namespace skymill
