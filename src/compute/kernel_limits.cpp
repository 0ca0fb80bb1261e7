#include "compute/kernel_limits.h"

namespace skymill {

KernelLimits limits_of(const Kernel& kernel, const DeviceInfo& device) {
    const auto ask = [&](cl_kernel_work_group_info name, auto answer) {
        check_cl(clGetKernelWorkGroupInfo(kernel.handle.get(), device.id, name, sizeof answer, &answer, nullptr),
                 "query the kernel " + kernel.name);
        return answer;
    };
    return {static_cast<Count>(ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, std::array<std::size_t, 3>{})[0]),
            static_cast<Count>(ask(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong{}))};
}

}  // namespace skymill
