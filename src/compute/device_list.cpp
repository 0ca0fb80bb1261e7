#include "compute/device_list.h"

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include "core/error.h"
#include "core/text.h"

namespace skymill {
namespace {

template <cl_device_info name>
auto ask(const cl::Device& device) {
    cl_int status = CL_SUCCESS;
    auto answer = device.getInfo<name>(&status);
    check_cl(status, "query a device");
    return answer;
}

DeviceInfo describe(const cl::Platform& platform, const cl::Device& device) {
    DeviceInfo info;
    const cl_device_type type = ask<CL_DEVICE_TYPE>(device);
    if ((type & CL_DEVICE_TYPE_GPU) != 0) info.kind = DeviceKind::gpu;
    if ((type & CL_DEVICE_TYPE_CPU) != 0) info.kind = DeviceKind::cpu;
    info.id = device();
    info.name = trimmed(ask<CL_DEVICE_NAME>(device));
    info.vendor = ask<CL_DEVICE_VENDOR>(device);
    check_cl(platform.getInfo(CL_PLATFORM_NAME, &info.platform), "query a platform");
    info.driver = ask<CL_DRIVER_VERSION>(device);
    info.version = ask<CL_DEVICE_VERSION>(device);
    info.compute_units = ask<CL_DEVICE_MAX_COMPUTE_UNITS>(device);
    info.memory = static_cast<Count>(ask<CL_DEVICE_GLOBAL_MEM_SIZE>(device));
    info.largest_buffer = static_cast<Count>(ask<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(device));
    info.local_memory = static_cast<Count>(ask<CL_DEVICE_LOCAL_MEM_SIZE>(device));
    info.largest_group = static_cast<Count>(ask<CL_DEVICE_MAX_WORK_GROUP_SIZE>(device));
    info.doubles = ask<CL_DEVICE_EXTENSIONS>(device).find("cl_khr_fp64") != std::string::npos;
    info.shares_host_memory = info.kind == DeviceKind::cpu || ask<CL_DEVICE_HOST_UNIFIED_MEMORY>(device) != CL_FALSE;
    return info;
}

/// A GPU before a CPU, a card with its own memory before one without, then the larger.
const DeviceInfo& best_of(const std::vector<DeviceInfo>& devices) {
    return *std::ranges::max_element(devices, {}, [](const DeviceInfo& device) {
        return std::tuple(device.kind == DeviceKind::gpu, !device.shares_host_memory, device.memory);
    });
}

std::vector<DeviceInfo> matching(const std::vector<DeviceInfo>& devices, const std::string& choice) {
    const std::string word = lower_case(trimmed(choice));
    const bool any_gpu = best_of(devices).kind == DeviceKind::gpu;
    // A number that is no index may be part of a name, as in "4090".
    const bool is_index = word.size() <= 2 && word.find_first_not_of("0123456789") == std::string::npos;
    std::vector<DeviceInfo> found;
    for (const DeviceInfo& device : devices) {
        bool matches = lower_case(device.name + " " + device.platform).find(word) != std::string::npos;
        if (word == "all") matches = !any_gpu || device.kind == DeviceKind::gpu;
        if (word == "gpu" || word == "cpu") matches = kind_name(device.kind) == word;
        if (is_index) matches = word == std::to_string(device.index);
        if (matches) found.push_back(device);
    }
    if (found.empty()) {
        std::vector<std::string> names;
        names.reserve(devices.size());
        for (const DeviceInfo& device : devices) names.push_back(fmt::format("{} ({})", device.index, device.name));
        fail<NoDeviceError>("no OpenCL device matches '{}'; the devices are {}", choice, joined(names));
    }
    return word == "all" ? found : std::vector{best_of(found)};
}

}  // namespace

std::string_view kind_name(DeviceKind kind) {
    return kind == DeviceKind::gpu ? "gpu" : kind == DeviceKind::cpu ? "cpu" : "other";
}

std::vector<DeviceInfo> list_devices() {
    std::vector<DeviceInfo> found;
    std::vector<cl::Platform> platforms;
    if (cl::Platform::get(&platforms) != CL_SUCCESS) return found;
    for (const cl::Platform& platform : platforms) {
        std::vector<cl::Device> devices;
        if (platform.getDevices(CL_DEVICE_TYPE_ALL, &devices) != CL_SUCCESS) continue;
        for (const cl::Device& device : devices) {
            try {
                if (ask<CL_DEVICE_AVAILABLE>(device) == CL_FALSE) continue;
                if (ask<CL_DEVICE_COMPILER_AVAILABLE>(device) == CL_FALSE) continue;
                found.push_back(describe(platform, device));
                found.back().index = static_cast<int>(found.size()) - 1;
            } catch (const DeviceError&) {
                continue;  // A driver that cannot describe its device cannot run it either.
            }
        }
    }
    return found;
}

std::vector<DeviceInfo> choose_devices(const std::vector<DeviceInfo>& devices,
                                       const std::vector<std::string>& choices) {
    if (devices.empty()) {
        fail<NoDeviceError>(
            "no OpenCL device was found. Install your GPU's OpenCL driver (on Debian: nvidia-opencl-icd, "
            "intel-opencl-icd, or AMD's rocm-opencl-runtime), or pocl-opencl-icd to run on the CPU");
    }
    if (choices.empty()) return {best_of(devices)};
    std::vector<DeviceInfo> chosen;
    for (const std::string& choice : choices) {
        for (const DeviceInfo& device : matching(devices, choice)) {
            if (std::ranges::find(chosen, device.index, &DeviceInfo::index) == chosen.end()) chosen.push_back(device);
        }
    }
    return chosen;
}

}  // namespace skymill
