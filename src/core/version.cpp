#include "core/version.h"

namespace skymill {

const char* program_version() {
    return SKYMILL_VERSION;
}

}  // namespace skymill
