#pragma once

#include "cli/command.h"
#include "core/count.h"

namespace skymill {

/// The option `name` as `parse` reads it, or 0 if it is not given. Throws UsageError unless it is more than 0.
Count positive_option(const Arguments& arguments, const std::string& name, Count (*parse)(std::string_view));

}  // namespace skymill
