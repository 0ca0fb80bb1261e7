#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "compute/device_list.h"
#include "core/embedded.h"
#include "core/error.h"

namespace skymill {

/// The files of cl_kernels/.
std::span<const EmbeddedFile> kernel_files();

/// OpenCL C and the macros that specialise it. `#include "NAME.cl"` takes a file of cl_kernels/, once.
struct ProgramSource {
    /// A file of cl_kernels/, or the name that messages give to `text`.
    std::string file;
    std::map<std::string, std::string> defines;
    /// Source that is not built in.
    std::string text;

    ProgramSource& define(const std::string& name, const std::string& value);
    ProgramSource& define(const std::string& name, Count value);
};

/// The compiler refused a program that is not built in; the message holds its log. The refusal of a built-in one is
/// no fault of the pipeline, and so a plain Error.
class CompileError : public Error {
public:
    using Error::Error;
};

/// The directive after which the compiler counts from `line` of the file `name`.
std::string line_marker(Count line, std::string name);

/// The one self-contained text that the compiler gets. It starts with common.cl.
std::string expand_source(const ProgramSource& source);

/// Compiles, or loads what an earlier run compiled. With $SKYMILL_DUMP_KERNELS set, also writes the text there.
Shared<cl_program> build_program(cl_context context, const DeviceInfo& device, const ProgramSource& source);

/// Bytes kept between runs for `device` under `key`, in $SKYMILL_CACHE_DIR (default ~/.cache/skymill; "off" for none).
/// A damaged entry reads as absent, and a folder that cannot be written gives one warning.
std::optional<std::string> load_cached(const DeviceInfo& device, std::string_view key);
void save_cached(const DeviceInfo& device, std::string_view key, const std::function<std::string()>& bytes);

}  // namespace skymill
