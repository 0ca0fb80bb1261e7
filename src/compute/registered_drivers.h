#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace skymill {

/// A library that the OpenCL loader is told to load.
struct RegisteredDriver {
    std::string library;
    /// The .icd file or the variable that names it.
    std::string registration;

    /// Why it does not load as a driver, in the dynamic linker's words; empty if it does.
    std::string load_failure() const;
};

/// The drivers that the .icd files of `folder` name.
std::vector<RegisteredDriver> drivers_in(const std::filesystem::path& folder);

/// The drivers that the loader tries: those of `system_folder`, unless the environment chooses others.
std::vector<RegisteredDriver> registered_drivers(const std::filesystem::path& system_folder);

}  // namespace skymill
