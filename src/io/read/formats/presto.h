#pragma once

#include <string>

namespace skymill {

/// Whether the .inf of the series `path` is beside it.
bool has_presto_inf(const std::string& path);

}  // namespace skymill
