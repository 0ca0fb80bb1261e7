#pragma once

#include "compute/device_list.h"

namespace skymill {

/// For each driver that is registered but does not load, the reason. Then for each maker with a GPU in this machine
/// but none among `devices`, the likely cause and its remedy.
/// The machine is what /sys, /dev and /etc show, under $SKYMILL_SYSTEM_ROOT if that is set.
std::vector<std::string> missing_drivers(const std::vector<DeviceInfo>& devices);

/// What a run on `chosen` must tell its user: `missing_drivers`, unless it has a card with memory of its own anyway.
std::vector<std::string> driver_warnings(const std::vector<DeviceInfo>& devices, const std::vector<DeviceInfo>& chosen);

}  // namespace skymill
