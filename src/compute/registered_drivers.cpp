#include "compute/registered_drivers.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace skymill {
namespace {

RegisteredDriver driver_of(const std::filesystem::path& icd_file) {
    RegisteredDriver driver{.registration = icd_file};
    std::ifstream file(icd_file);
    std::getline(file, driver.library);
    return driver;
}

std::string variable_text(const char* name) {
    const char* text = std::getenv(name);
    return text != nullptr ? text : "";
}

/// OCL_ICD_VENDORS names a folder, an .icd file, which is first sought in the usual folder, or a library.
std::vector<RegisteredDriver> chosen_drivers(const std::filesystem::path& choice, const std::filesystem::path& usual) {
    std::error_code ignored;
    if (std::filesystem::is_directory(choice, ignored)) return drivers_in(choice);
    if (choice.extension() != ".icd") return {{choice, "OCL_ICD_VENDORS"}};
    return {driver_of(std::filesystem::exists(usual / choice, ignored) ? usual / choice : choice)};
}

}  // namespace

std::string RegisteredDriver::load_failure() const {
    if (library.empty()) return "that file is empty or cannot be read";
    // It stays loaded, because drivers do not expect to be unloaded.
    void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
    return handle != nullptr && dlsym(handle, "clGetExtensionFunctionAddress") != nullptr ? "" : dlerror();
}

std::vector<RegisteredDriver> drivers_in(const std::filesystem::path& folder) {
    std::vector<RegisteredDriver> drivers;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        if (entry->path().extension() == ".icd") drivers.push_back(driver_of(entry->path()));
    }
    std::ranges::sort(drivers, {}, &RegisteredDriver::registration);
    return drivers;
}

std::vector<RegisteredDriver> registered_drivers(const std::filesystem::path& system_folder) {
    const std::string other_folder = variable_text("OPENCL_VENDOR_PATH");
    const std::filesystem::path usual = other_folder.empty() ? system_folder : std::filesystem::path(other_folder);
    const std::string choice = variable_text("OCL_ICD_VENDORS");
    std::vector<RegisteredDriver> drivers = choice.empty() ? drivers_in(usual) : chosen_drivers(choice, usual);
    std::istringstream further(variable_text("OCL_ICD_FILENAMES"));
    for (std::string library; std::getline(further, library, ':');) {
        if (!library.empty()) drivers.push_back({library, "OCL_ICD_FILENAMES"});
    }
    return drivers;
}

}  // namespace skymill
