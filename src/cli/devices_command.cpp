#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/option_values.h"
#include "compute/missing_drivers.h"
#include "core/error.h"
#include "core/file.h"
#include "core/text.h"

namespace skymill {
namespace {

/// What `run` takes with no --device.
std::vector<DeviceInfo> default_devices(const std::vector<DeviceInfo>& devices) {
    const std::vector<std::string> choices = device_choices({});
    try {
        return choose_devices(devices, choices);
    } catch (const NoDeviceError&) {
        say(fmt::format("warning: SKYMILL_DEVICE is '{}', which matches no device", joined(choices)));
        return {};
    }
}

bool is_among(const DeviceInfo& device, const std::vector<DeviceInfo>& devices) {
    return std::ranges::find(devices, device.index, &DeviceInfo::index) != devices.end();
}

std::string devices_as_text(const std::vector<DeviceInfo>& devices, const std::vector<DeviceInfo>& defaults) {
    std::vector<std::string> entries;
    entries.reserve(devices.size());
    for (const DeviceInfo& device : devices) {
        entries.push_back(fmt::format("{}: {}{}\n{}", device.index, device.name,
                                      is_among(device, defaults) ? "  (default)" : "", describe_limits(device)));
    }
    return printable(joined(entries, "\n"));
}

std::string devices_as_json(const std::vector<DeviceInfo>& devices, const std::vector<DeviceInfo>& defaults) {
    auto json = nlohmann::ordered_json::array();
    for (const DeviceInfo& device : devices) {
        json.push_back({{"index", device.index},
                        {"name", device.name},
                        {"type", kind_name(device.kind)},
                        {"default", is_among(device, defaults)},
                        {"vendor", device.vendor},
                        {"platform", device.platform},
                        {"driver", device.driver},
                        {"version", device.version},
                        {"compute_units", device.compute_units},
                        {"memory", device.memory},
                        {"largest_buffer", device.largest_buffer},
                        {"local_memory", device.local_memory},
                        {"largest_group", device.largest_group},
                        {"doubles", device.doubles},
                        {"shares_host_memory", device.shares_host_memory}});
    }
    return json.dump(2, ' ', true, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

int run_devices(const Arguments& arguments) {
    const std::vector<DeviceInfo> devices = list_devices();
    const bool json = arguments.has("--json");
    if (devices.empty()) {
        if (json) File::standard_output().write("[]\n");
        choose_devices(devices, {});  // Throws, saying what to install.
    }
    const std::vector<DeviceInfo> defaults = default_devices(devices);
    File::standard_output().write(json ? devices_as_json(devices, defaults) : devices_as_text(devices, defaults));
    for (const std::string& advice : missing_drivers(devices)) say("warning: " + advice);
    return exit_done;
}

}  // namespace

Command devices_command() {
    return {"devices",
            "List the OpenCL devices and their limits",
            {{"--json", Option::flag, "", "Print JSON; sizes are in bytes"}},
            run_devices};
}

}  // namespace skymill
