#include "cli/option_values.h"

#include "core/error.h"

namespace skymill {

Count positive_option(const Arguments& arguments, const std::string& name, Count (*parse)(std::string_view)) {
    if (!arguments.has(name)) return 0;
    try {
        const Count value = parse(arguments.text(name));
        if (value <= 0) throw UsageError("it must be more than 0");
        return value;
    } catch (const UsageError& error) {
        fail<UsageError>("{}: {}", name, error.what());
    }
}

}  // namespace skymill
