#pragma once

namespace skymill {

const char* program_version();

}  // namespace skymill
