#pragma once

#include <memory>

#include "io/output_sink.h"

namespace skymill {

/// The root attribute `format_version`. It rises only when an older reader would misread the layout.
inline constexpr Count format_version = 1;

/// A result file, laid out as docs/results.md says; the folders of `path` are made. `commit` throws Error if a stream
/// was given fewer values than it holds. Different streams may be written from different threads.
std::unique_ptr<OutputSink> create_result(const std::string& path);

}  // namespace skymill
