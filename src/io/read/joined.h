#pragma once

#include "io/read/reader.h"

namespace skymill {

/// The files of one observation as one recording, in order of time, with the gaps between them missing. Files that
/// state no start follow one another as given. Throws Error for overlaps, and for files that differ in more than time.
/// `info().files` starts with the earliest.
std::unique_ptr<Reader> open_joined(const std::vector<std::string>& paths, const InputOptions& options = {});

}  // namespace skymill
