#pragma once

#include "cli/command.h"
#include "core/count.h"
#include "core/error.h"

namespace skymill {

/// Returns what `parse` does, and puts `option` before the message of any UsageError.
template <typename Parse>
auto parse_option(const std::string& option, Parse parse) {
    try {
        return parse();
    } catch (const UsageError& error) {
        fail<UsageError>("{}: {}", option, error.what());
    }
}

/// The option `name` as `parse` reads it, or 0 if it is not given. Throws UsageError unless it is more than 0.
Count positive_option(const Arguments& arguments, const std::string& name, Count (*parse)(std::string_view));

/// Each --device, or else SKYMILL_DEVICE, as `choose_devices` takes them.
std::vector<std::string> device_choices(const Arguments& arguments);

}  // namespace skymill
