#pragma once

#include "core/file.h"

namespace skymill {

/// The root attribute that says what a result was made from. A copy follows the end of the HDF5 data, where it is read
/// without HDF5: many times faster, and by several threads at once.
inline constexpr const char* stamp_attribute = "run_stamp";

void append_stamp(const File& file, const std::string& stamp);

/// Empty where the file ends in none, or cannot be read. `path` must not be a pipe.
std::string read_stamp(const std::string& path);

}  // namespace skymill
