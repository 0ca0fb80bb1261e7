#include "cli/command.h"

#include <cstdio>

#include "core/text.h"

namespace skymill {

void say(std::string_view message) {
    std::fputs((printable(message) + "\n").c_str(), stderr);
}

}  // namespace skymill
