#pragma once

#include <array>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "compute/device_list.h"

namespace skymill {

/// How many work-items to start. Each count is rounded up to whole groups, so kernels check their bounds.
/// Only the first dimension may pass 65,535 groups, and the third has one group.
struct Grid {
    std::array<Count, 3> items{1, 1, 1};
    std::array<Count, 3> group{1, 1, 1};
    /// The work-items do not work together, so the launch may make the group smaller.
    bool any_group = false;

    static Grid over(Count items) { return {{items, 1, 1}, {256, 1, 1}, true}; }
    static Grid over(Count items, Count group) { return {{items, 1, 1}, {group, 1, 1}}; }
    static Grid of_groups(Count groups, Count group) { return over(groups * group, group); }
};

/// What a compiled kernel needs and allows on its device.
struct KernelLimits {
    /// From `reqd_work_group_size`, or 0.
    Count required_group = 0;
    /// It may be below the device's, as where the kernel takes many registers.
    Count largest_group = 0;
    /// Its own `local` arrays.
    Count local_bytes = 0;
};

/// A compiled kernel, which must not be launched once its Device is gone.
struct Kernel {
    using Defines = std::map<std::string, std::string>;

    Shared<cl_kernel> handle;
    std::string name;
    const DeviceInfo* device = nullptr;
    KernelLimits limits;
    /// The same kernel, compiled with more macros.
    std::function<const Kernel&(const Defines&)> variant;
    /// The shapes of group in which it has run, where the driver compiles anew for each; null for other drivers.
    std::shared_ptr<std::set<std::array<Count, 3>>> compiled_groups;
};

KernelLimits limits_of(cl_kernel kernel, const DeviceInfo& device);

/// A launch that is within the limits of its kernel and device.
struct FittedLaunch {
    const Kernel* kernel = nullptr;
    std::array<Count, 3> groups{};
    std::array<Count, 3> group{};
    /// The first dimension is launched in parts of this many groups, numbered by the offset of the third.
    Count groups_in_part = 0;
};

/// This may compile the kernel anew, as common.cl describes. Throws Error if the driver cannot run such groups of it.
FittedLaunch fit_launch(const Kernel& kernel, const Grid& grid);

}  // namespace skymill
