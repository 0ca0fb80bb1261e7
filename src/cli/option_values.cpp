#include "cli/option_values.h"

#include <cstdlib>

namespace skymill {

Count positive_option(const Arguments& arguments, const std::string& name, Count (*parse)(std::string_view)) {
    if (!arguments.has(name)) return 0;
    return parse_option(name, [&] {
        const Count value = parse(arguments.text(name));
        if (value <= 0) throw UsageError("it must be more than 0");
        return value;
    });
}

std::vector<std::string> device_choices(const Arguments& arguments) {
    const char* usual = std::getenv("SKYMILL_DEVICE");
    if (!arguments.has("--device") && usual != nullptr && *usual != '\0') return {usual};
    return arguments.list("--device");
}

}  // namespace skymill
