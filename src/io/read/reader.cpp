#include "io/read/reader.h"

#include <algorithm>
#include <sstream>

#include "core/error.h"
#include "io/read/format.h"
#include "io/read/formats/presto.h"
#include "io/read/formats/vdif_layout.h"
#include "io/read/header.h"
#include "io/read/probe_process.h"

namespace skymill {
namespace {

const Format& choose_format(Source& source, const InputSettings& settings) {
    if (source.size() == 0) fail("{}: the file is empty", source.name());
    if (!settings.format.empty()) return *std::ranges::find(formats(), settings.format, &Format::key);

    const std::string_view head = source.peek(0, signature_bytes);
    if (head.empty()) fail("{}: nothing came through the pipe", source.name());
    if (const Format* format = format_by_content(head)) return *format;
    const Format* named = format_by_extension(source.name());
    // VDIF has no signature, and many of its recorders call their files .dat.
    const bool claimed = named != nullptr && (named->key != "presto" || has_presto_inf(source.name()));
    if (!claimed && !source.is_pipe() && starts_with_vdif_frames(source)) {
        return *std::ranges::find(formats(), "vdif", &Format::key);
    }
    if (named != nullptr) return *named;
    fail(
        "{}: not a recording in a known format; for headerless samples, give input.format=raw with input.type and "
        "input.tsamp",
        source.name());
}

void warn_of_unused_keys(const InputOptions& options, const Format& format, RecordingInfo& info) {
    const auto warn_unless = [&](std::string_view format_keys, std::string_view keys) {
        const std::vector<std::string_view> users = split_words(format_keys, ", ");
        for (const std::string_view key : split_words(keys)) {
            if (std::ranges::count(users, format.key) > 0 || !options.contains(std::string(key))) continue;
            info.warnings.push_back(fmt::format("input.{} is ignored: it is for the format{} {}, and this is {}", key,
                                                users.size() > 1 ? "s" : "", format_keys, info.format));
        }
    };
    warn_unless("raw", "beams channels offset");
    warn_unless("raw, sigproc", "type");
    warn_unless("raw, vdif", "pols");
    warn_unless("hdf5, sigproc, dada", "axes");
    warn_unless("hdf5", "dataset allow_external align");
}

/// The path, then each key and value, each ended by a NUL.
std::string pack_request(const std::string& path, const InputOptions& options) {
    std::string request = path + '\0';
    for (const auto& [key, value] : options) request += fmt::format("{}{}{}{}", key, '\0', value, '\0');
    return request;
}

void open_requested_hdf5(const std::string& request) {
    std::istringstream words(request);
    std::string path;
    std::getline(words, path, '\0');
    InputOptions options;
    for (std::string key; std::getline(words, key, '\0');) std::getline(words, options[key], '\0');
    hdf5_format().open(Source(path), parse_input_options(options));
}

}  // namespace

std::unique_ptr<Reader> open_recording(const std::string& path, const InputOptions& options,
                                       const std::stop_token& stop) {
    const InputSettings settings = parse_input_options(options);
    Source source(path, stop);
    const std::string name = source.name();
    const Format& format = choose_format(source, settings);
    if (format.key == "hdf5" && !source.is_pipe())
        run_in_probe_process(open_requested_hdf5, pack_request(path, options), name);
    Opened reader = format.open(std::move(source), settings);

    RecordingInfo& info = reader->description();
    info.files.insert(info.files.begin(), path);
    info.parts = {{path, {0, info.rows()}, reader->as_declared}};
    info.input = options;
    forget_impossible_values(info);
    apply_settings(settings, name, info);
    warn_of_unused_keys(options, format, info);
    return reader;
}

}  // namespace skymill
