#include "compute/program.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "compute/compiling.h"
#include "compute/source_place.h"
#include "core/file.h"
#include "core/text.h"

namespace skymill {
namespace {

const EmbeddedFile* find_kernel_file(std::string_view name) {
    const auto files = kernel_files();
    const auto found = std::ranges::find(files, name, &EmbeddedFile::name);
    return found == files.end() ? nullptr : &*found;
}

/// The built-in file that `line` includes, or null.
const EmbeddedFile* included_file(std::string_view line) {
    line = trimmed(line);
    if (!line.starts_with("#include")) return nullptr;
    const auto open = line.find('"');
    return find_kernel_file(line.substr(open + 1, line.find('"', open + 1) - open - 1));
}

void append_file(std::string& out, const EmbeddedFile& file, std::set<std::string_view>& seen) {
    out += line_marker(1, std::string(file.name));
    std::string_view rest = file.text;
    for (Count number = 1; !rest.empty(); ++number) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        if (const EmbeddedFile* included = included_file(line)) {
            if (seen.insert(included->name).second) append_file(out, *included, seen);
            out += line_marker(number + 1, std::string(file.name));
        } else {
            out.append(line).push_back('\n');
        }
    }
}

/// A source that defines NVIDIA_REGISTERS asks that compiler to give a work-item no more.
std::string register_limit(const ProgramSource& source) {
    const auto limit = source.defines.find("NVIDIA_REGISTERS");
    return limit == source.defines.end() ? "" : " -cl-nv-maxrregcount=" + limit->second;
}

Shared<cl_program> load_binary(cl_context context, cl_device_id device, const std::string& binary,
                               const std::string& options) {
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    cl_int status = CL_SUCCESS;
    auto program =
        adopt(clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, &status), clReleaseProgram);
    if (status == CL_SUCCESS) status = clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
    return status == CL_SUCCESS ? program : nullptr;
}

std::string binary_of(cl_program program) {
    std::size_t size = 0;
    check_cl(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr), "size a program");
    std::string binary(size, '\0');
    char* bytes = binary.data();
    check_cl(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, static_cast<void*>(&bytes), nullptr),
             "save a program");
    return binary;
}

/// This does not throw, since that would hide which program failed.
std::string build_log(cl_program program, cl_device_id device) {
    std::size_t size = 0;
    cl_int status = clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::string log(size, '\0');
    if (status == CL_SUCCESS)
        status = clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    if (status != CL_SUCCESS) return fmt::format("the driver gives no log (OpenCL status {})", status);
    return std::string(trimmed(log.substr(0, log.find('\0'))));
}

Shared<cl_program> compile_text(cl_context context, const DeviceInfo& device, const ProgramSource& source,
                                const std::string& text) {
    const std::string attempt = fmt::format("compile {} for {}", source.file, name_with_driver(device));
    const char* characters = text.c_str();
    cl_int status = CL_SUCCESS;
    auto program = adopt(clCreateProgramWithSource(context, 1, &characters, nullptr, &status), clReleaseProgram);
    check_cl(status, attempt);
    const std::string options = "-cl-std=CL1.2 -w" + register_limit(source);
    status = clBuildProgram(program.get(), 1, &device.id, options.c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
        const std::string message =
            fmt::format("{} does not compile for {}:\n{}", source.file, name_with_driver(device),
                        with_source_places(build_log(program.get(), device.id), text));
        if (source.text.empty()) throw Error(message);
        throw CompileError(message);
    }
    check_cl(status, attempt);
    return program;
}

/// The stem of `file` in letters, digits and underscores.
std::string plain_stem(const std::string& file) {
    std::string stem = std::filesystem::path(file).stem();
    std::ranges::replace_if(
        stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return stem;
}

}  // namespace

ProgramSource& ProgramSource::define(const std::string& name, const std::string& value) {
    defines[name] = value;
    return *this;
}

ProgramSource& ProgramSource::define(const std::string& name, Count value) {
    return define(name, std::to_string(value));
}

std::string line_marker(Count line, std::string name) {
    std::ranges::replace_if(
        name, [](unsigned char letter) { return letter < ' ' || letter == '"' || letter == '\\' || letter == '?'; },
        '_');
    return fmt::format("#line {} \"{}\"\n", line, name);
}

std::string expand_source(const ProgramSource& source) {
    std::string out;
    for (const auto& [name, value] : source.defines) out += fmt::format("#define {} {}\n", name, value);
    const EmbeddedFile given{source.file, source.text};
    const EmbeddedFile* main_file = source.text.empty() ? find_kernel_file(source.file) : &given;
    if (main_file == nullptr) fail("there is no built-in kernel file '{}'", source.file);
    std::set<std::string_view> seen{"common.cl"};
    append_file(out, *find_kernel_file("common.cl"), seen);
    append_file(out, *main_file, seen);
    return out;
}

Shared<cl_program> build_program(cl_context context, const DeviceInfo& device, const ProgramSource& source) {
    const std::string text = expand_source(source);
    if (const char* folder = std::getenv("SKYMILL_DUMP_KERNELS"))
        write_text_file(fmt::format("{}/{}-{}.cl", folder, fingerprint(text), plain_stem(source.file)), text);
    Shared<cl_program> program;
    if (const auto binary = load_cached(device, text)) {
        run_compiler(device, source.file,
                     [&] { program = load_binary(context, device.id, *binary, register_limit(source)); });
        if (program) return program;
    }
    run_compiler(device, source.file, [&] { program = compile_text(context, device, source, text); });
    save_cached(device, text, [&] {
        std::string binary;
        // PoCL makes machine code only when it is asked for it.
        run_compiler(device, source.file, [&] { binary = binary_of(program.get()); });
        return binary;
    });
    return program;
}

}  // namespace skymill
