#include "compute/kernel.h"

#include <algorithm>

#include "core/error.h"

namespace skymill {

KernelLimits limits_of(cl_kernel kernel, const DeviceInfo& device) {
    const auto ask = [&](cl_kernel_work_group_info name, auto answer) {
        check_cl(clGetKernelWorkGroupInfo(kernel, device.id, name, sizeof answer, &answer, nullptr), "query a kernel");
        return answer;
    };
    const auto required = ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, std::array<std::size_t, 3>{});
    std::size_t largest = ask(CL_KERNEL_WORK_GROUP_SIZE, std::size_t{});
    // NVIDIA's driver answers 256 even for a kernel that it has compiled for a larger group.
    if (device.platform.starts_with("NVIDIA")) largest = std::max(largest, required[0] * required[1] * required[2]);
    // Rusticl 22.3 answers with the width of a subgroup for every kernel, and runs any group that the device allows.
    if (device.platform == "rusticl" && largest == ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, std::size_t{}))
        largest = device.largest_group;
    return {static_cast<Count>(required[0]), std::min(static_cast<Count>(largest), device.largest_group),
            static_cast<Count>(ask(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong{}))};
}

FittedLaunch fit_launch(const Kernel& kernel, const Grid& grid) {
    const DeviceInfo& device = *kernel.device;
    FittedLaunch launch{.group = grid.group};
    if (grid.any_group) launch.group[0] = std::min(launch.group[0], kernel.limits.largest_group);
    for (std::size_t i = 0; i < launch.groups.size(); ++i) launch.groups[i] = ceil_div(grid.items[i], launch.group[i]);
    launch.groups_in_part = std::max<Count>(device.largest_grid / launch.group[0], 1);

    const auto [width, height, depth] = launch.group;
    const Count size = width * height * depth;
    Kernel::Defines defines;
    if (size > kernel.limits.largest_group && size <= device.largest_group)
        defines["DECLARED_GROUP"] = fmt::format("{}, {}, {}", width, height, depth);
    if (launch.groups[0] > launch.groups_in_part) {
        defines["GROUPS_IN_PART"] = std::to_string(launch.groups_in_part);
        defines["GROUPS_IN_ALL"] = std::to_string(launch.groups[0]);
    }
    launch.kernel = defines.empty() ? &kernel : &kernel.variant(defines);
    if (size > launch.kernel->limits.largest_group) {
        fail("the kernel {} needs groups of {} work-items, and {} allows it only {}; try another --device", kernel.name,
             size, name_with_driver(device), launch.kernel->limits.largest_group);
    }
    return launch;
}

}  // namespace skymill
