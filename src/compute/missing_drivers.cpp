#include "compute/missing_drivers.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "compute/registered_drivers.h"

namespace skymill {
namespace {

namespace fs = std::filesystem;

struct Maker {
    std::uint32_t pci_id;
    const char* name;
    /// Exists once the kernel's driver runs. A container may show this and no PCI bus.
    const char* device_file;
    /// Part of the library's name, wherever it is installed.
    const char* library_stem;
    const char* library;
    const char* icd_file;
    const char* package;
    const char* when_registered;
};

constexpr std::array<Maker, 3> makers{{
    {0x10de, "NVIDIA", "dev/nvidiactl", "libnvidia-opencl", "libnvidia-opencl.so.1", "nvidia.icd",
     "NVIDIA's driver with its OpenCL part (Debian: nvidia-opencl-icd; a container needs --gpus all)",
     "Check that nvidia-smi lists the card, and that CUDA_VISIBLE_DEVICES does not hide it"},
    {0x1002, "AMD", "dev/kfd", "libamdocl", "/opt/rocm/lib/libamdocl64.so", "amdocl64.icd", "AMD's rocm-opencl-runtime",
     "Check that you may write to /dev/kfd and /dev/dri/renderD* (the group 'render'), and that ROCm supports the "
     "card"},
    {0x8086, "Intel", nullptr, "libigdrcl", "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so", "intel.icd",
     "intel-opencl-icd",
     "Check that you may write to /dev/dri/renderD* (the group 'render'), and that the driver supports the card"},
}};

/// Empty where the file cannot be read: all of this is advice, and must not stop a run.
std::string first_line(const fs::path& path) {
    std::string line;
    std::ifstream file(path);
    std::getline(file, line);
    return line;
}

template <typename Test>
bool any_entry(const fs::path& folder, Test test) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        if (test(entry->path())) return true;
    }
    return false;
}

bool has_gpu_of(const Maker& maker, const fs::path& root) {
    std::error_code ignored;
    if (maker.device_file != nullptr && fs::exists(root / maker.device_file, ignored)) return true;
    return any_entry(root / "sys/bus/pci/devices", [&](const fs::path& card) {
        // Class 3 is display controllers; AMD's recent computing cards call themselves accelerators.
        const std::string kind = first_line(card / "class");
        const bool is_gpu = kind.starts_with("0x03") || (kind.starts_with("0x12") && maker.pci_id == 0x1002);
        return is_gpu && first_line(card / "vendor") == fmt::format("{:#06x}", maker.pci_id);
    });
}

bool is_among(const Maker& maker, const std::vector<RegisteredDriver>& drivers) {
    return std::ranges::any_of(drivers, [&](const RegisteredDriver& driver) {
        return driver.library.find(maker.library_stem) != std::string::npos;
    });
}

bool is_installed(const Maker& maker) {
    // Left loaded, as the ICD loader leaves it: drivers do not expect to be unloaded.
    return dlopen(maker.library, RTLD_LAZY | RTLD_LOCAL) != nullptr;
}

/// The drivers that the loader tries, by what came of it, and those that the system has.
struct Registrations {
    std::vector<RegisteredDriver> loaded;
    std::vector<RegisteredDriver> failed;
    std::vector<RegisteredDriver> in_system;
};

std::string cause_and_remedy(const Maker& maker, const Registrations& drivers) {
    if (is_among(maker, drivers.loaded))
        return fmt::format("its OpenCL driver offers no device. {}", maker.when_registered);
    if (is_among(maker, drivers.failed))
        return fmt::format("its OpenCL driver does not load. Install or reinstall {}", maker.package);
    if (is_among(maker, drivers.in_system)) return "OCL_ICD_VENDORS hides its OpenCL driver. Unset that variable";
    if (!is_installed(maker)) return fmt::format("its OpenCL driver is not installed. Install {}", maker.package);
    return fmt::format(
        "its OpenCL driver is not registered. As root, run\n"
        "    mkdir -p /etc/OpenCL/vendors && echo {0} > /etc/OpenCL/vendors/{1}\n"
        "or else\n"
        "    mkdir -p ~/.opencl && echo {0} > ~/.opencl/{1} && export OCL_ICD_VENDORS=~/.opencl/",
        maker.library, maker.icd_file);
}

std::string describe_failure(const RegisteredDriver& driver, const std::string& failure) {
    const bool wants_newer_cpp = failure.find("libstdc++.so.6: version") != std::string::npos;
    return fmt::format("the OpenCL driver '{}', which {} registers, does not load: {}{}", driver.library,
                       driver.registration, failure,
                       wants_newer_cpp ? ". Set LD_PRELOAD to the newer libstdc++.so.6 that came with it" : "");
}

}  // namespace

std::vector<std::string> missing_drivers(const std::vector<DeviceInfo>& devices) {
    const char* given_root = std::getenv("SKYMILL_SYSTEM_ROOT");
    const fs::path root = given_root != nullptr ? given_root : "/";
    const fs::path system_folder = root / "etc/OpenCL/vendors";
    Registrations drivers{.in_system = drivers_in(system_folder)};
    std::vector<std::string> advice;
    for (const RegisteredDriver& driver : registered_drivers(system_folder)) {
        const std::string failure = driver.load_failure();
        (failure.empty() ? drivers.loaded : drivers.failed).push_back(driver);
        if (!failure.empty()) advice.push_back(describe_failure(driver, failure));
    }
    for (const Maker& maker : makers) {
        const bool listed = std::ranges::any_of(devices, [&](const DeviceInfo& device) {
            return device.kind == DeviceKind::gpu && device.vendor_id == maker.pci_id;
        });
        if (listed || !has_gpu_of(maker, root)) continue;
        advice.push_back(
            fmt::format("this machine has an {} GPU, but {}", maker.name, cause_and_remedy(maker, drivers)));
    }
    return advice;
}

std::vector<std::string> driver_warnings(const std::vector<DeviceInfo>& devices,
                                         const std::vector<DeviceInfo>& chosen) {
    const bool has_card = std::ranges::any_of(
        chosen, [](const DeviceInfo& device) { return device.kind == DeviceKind::gpu && !device.shares_host_memory; });
    return has_card ? std::vector<std::string>{} : missing_drivers(devices);
}

}  // namespace skymill
