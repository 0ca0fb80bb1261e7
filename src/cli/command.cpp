#include "cli/command.h"

#include <cstdio>

#include "core/error.h"
#include "core/text.h"

namespace skymill {

ExitStatus status_of_error(const std::exception& error) {
    if (dynamic_cast<const UsageError*>(&error) != nullptr) return exit_wrong_usage;
    return dynamic_cast<const NoDeviceError*>(&error) != nullptr ? exit_no_device : exit_some_failed;
}

void say(std::string_view message) {
    std::fputs((printable(message) + "\n").c_str(), stderr);
}

}  // namespace skymill
