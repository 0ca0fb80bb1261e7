#pragma once

#include <string>
#include <vector>

#include "compute/opencl.h"

namespace skymill {

enum class DeviceKind { gpu, cpu, other };

/// A device and its limits, as its driver reports them.
struct DeviceInfo {
    int index = 0;
    cl_device_id id = nullptr;
    DeviceKind kind = DeviceKind::other;
    std::string name;
    std::string vendor;
    std::uint32_t vendor_id = 0;  ///< As on the PCI bus, for a GPU.
    std::string platform;
    std::string driver;
    std::string version;
    Count compute_units = 0;
    Count memory = 0;
    Count largest_buffer = 0;
    Count local_memory = 0;
    Count largest_group = 0;
    /// Work-items along one dimension of a launch. No driver reports it: ROCm refuses 2^32, and others count with a
    /// sign.
    Count largest_grid = Count{1} << 31;
    bool doubles = false;
    bool shares_host_memory = false;
};

std::string_view kind_name(DeviceKind kind);
/// "gfx90a (driver: AMD Accelerated Parallel Processing 3590.0)", for messages about what a driver did.
std::string name_with_driver(const DeviceInfo& device);
/// Its kind, driver and limits, in a few indented lines.
std::string describe_limits(const DeviceInfo& device);

/// Every usable device. Platforms that are empty or broken are passed over, as are drivers older than OpenCL 1.2.
/// $SKYMILL_LIMITS lowers what each reports: "memory=1G,buffer=64M,local=32K,group=256,grid=4096,doubles=no".
/// It can also pass a device off as another: "kind=gpu,vendor=amd".
std::vector<DeviceInfo> list_devices();

/// The devices that `choices` name: each an index, part of a name, "gpu", "cpu" or "all". With no choice, the best one.
/// Throws NoDeviceError, saying what there is or what to install.
std::vector<DeviceInfo> choose_devices(const std::vector<DeviceInfo>& devices, const std::vector<std::string>& choices);

}  // namespace skymill
