#include "compute/opencl.h"

#include "core/error.h"

namespace skymill {
namespace {

std::string describe(cl_int status) {
    switch (status) {
        case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        case CL_INVALID_BUFFER_SIZE:
            return "the device is out of memory; give a smaller --memory";
        case CL_OUT_OF_HOST_MEMORY:
            return "the host is out of memory; give a smaller --memory";
        case CL_OUT_OF_RESOURCES:
            return "the device is out of resources, or a kernel failed; try a smaller --memory";
        case CL_DEVICE_NOT_AVAILABLE:
            return "the device is not available; another program may hold it";
        case CL_INVALID_WORK_GROUP_SIZE:
        case CL_INVALID_WORK_ITEM_SIZE:
            return "the device does not allow that work-group size";
        case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
            return "an earlier command failed on the device";
        default:
            return "the driver refused";
    }
}

}  // namespace

void check_cl(cl_int status, std::string_view attempt) {
    if (status != CL_SUCCESS) fail<DeviceError>("cannot {}: {} (OpenCL status {})", attempt, describe(status), status);
}

void wait_for(const Event& event) {
    cl_event raw = event.get();
    if (raw != nullptr) check_cl(clWaitForEvents(1, &raw), "wait for the device");
}

}  // namespace skymill
