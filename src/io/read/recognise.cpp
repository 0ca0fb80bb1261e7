#include "io/read/recognise.h"

#include <sys/stat.h>

#include "core/error.h"
#include "io/hdf5.h"
#include "io/read/format.h"
#include "io/read/formats/psrfits.h"
#include "io/read/probe_process.h"

namespace skymill {
namespace {

bool exists(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0;
}

bool is_text(std::string_view head) {
    const auto is_control = [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < ' '); };
    return !head.empty() && std::ranges::none_of(head, is_control);
}

bool has_format_version(const std::string& path) {
    const hdf5::Handle file = hdf5::open_for_reading(path, path);
    return hdf5::check(H5Aexists(file, "format_version"), path) > 0;
}

bool is_result(const std::string& path, std::string_view head) {
    // The library takes far longer than a look at these bytes. Most recordings have a superblock of version 0, and a
    // result has one only once another program has rewritten it, with the root's attributes at the start.
    constexpr std::size_t version_at = 8;
    const bool oldest_layout = head[0] == '\x89' && head.size() > version_at && head[version_at] == 0;
    if (oldest_layout && head.find("format_version") == std::string_view::npos) return false;
    run_in_probe_process([](const std::string& file) { has_format_version(file); }, path, path);
    return has_format_version(path);
}

FileKind by_name(const std::string& path, std::string_view head, bool headerless) {
    const std::string extension = extension_of(path);
    const std::string stem = path.substr(0, path.size() - extension.size());
    if (extension == ".inf") return FileKind::side_car;
    if (extension == ".raw" && (stem.ends_with("_tbb") || exists(stem + ".h5"))) return FileKind::side_car;
    // Many programs call their text tables .dat.
    if (extension == ".dat" && is_text(head) && !exists(stem + ".inf")) return FileKind::other;
    return format_by_extension(path) != nullptr || (headerless && !is_text(head)) ? FileKind::recording
                                                                                  : FileKind::other;
}

}  // namespace

FileKind recognise(const std::string& path, const InputOptions& options) {
    struct stat status {};
    if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) return FileKind::other;
    const std::string forced = parse_input_options(options).format;
    const bool headerless = forced == "raw" || forced == "vdif";
    try {
        Source source(path);
        const std::string_view head = source.peek(0, signature_bytes);
        const Format* format = format_by_content(head);
        if (format == nullptr) return by_name(path, head, headerless);
        if (format->key == "hdf5" && is_result(path, head)) return FileKind::result;
        return format->key == "psrfits" && is_other_fits(head) ? FileKind::other : FileKind::recording;
    } catch (const Error&) {
        return by_name(path, {}, headerless);
    }
}

}  // namespace skymill
