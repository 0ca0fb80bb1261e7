#include "batch/provenance.h"

#include <cctype>

#include "compute/program.h"
#include "core/text.h"
#include "core/version.h"
#include "io/result/result_reader.h"
#include "io/result/stamp.h"

namespace skymill {
namespace {

constexpr std::string_view side_car_mark = "with ";

std::string kernels_fingerprint() {
    std::string each;
    for (const EmbeddedFile& file : kernel_files()) each += fingerprint(file.text);
    return fingerprint(each);
}

std::string stamp_line(const InputFile& file) {
    return fmt::format("{} {} {}\n", file.bytes, file.modified_nanoseconds, file.real_path);
}

/// Whether every line describes a side-car as it is now.
bool side_cars_unchanged(std::string_view lines) {
    while (!lines.empty()) {
        const std::size_t start = lines.find('/');
        const std::size_t end = lines.find('\n', start);
        if (end == std::string_view::npos) return false;
        const std::string path(lines.substr(start, end - start));
        if (lines.substr(0, end + 1) != std::string(side_car_mark) + stamp_line(describe_file(path, path)))
            return false;
        lines.remove_prefix(end + 1);
    }
    return true;
}

/// A program that adds to a result cuts off the copy at its end, but keeps the attribute.
std::optional<std::string> stamp_of(const std::string& path) {
    if (std::string stamp = read_stamp(path); !stamp.empty()) return stamp;
    try {
        const ResultReader result(path);
        const auto stamp = result.attributes().find(stamp_attribute);
        return stamp == result.attributes().end() ? "" : to_text(stamp->second);
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// netCDF, through which xarray reads, is strict about names.
std::string header_attribute_name(std::string key) {
    std::ranges::replace_if(
        key, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-' && letter != '.'; }, '_');
    return "header_" + key.substr(0, 200);
}

}  // namespace

Provenance::Provenance(const Pipeline& pipeline)
    : pipeline_(pipeline),
      settings_(fmt::format("skymill {} pipeline {} kernels {}\n", program_version(), pipeline.fingerprint,
                            kernels_fingerprint())) {}

Provenance::Earlier Provenance::earlier_result(const Job& job) const {
    const InputFile result = describe_file(job.result_path, job.result_path);
    if (result.modified_nanoseconds == 0 && result.bytes == 0) return Earlier::nothing;
    const auto stamp = result.is_pipe ? std::nullopt : stamp_of(job.result_path);
    if (!stamp) return Earlier::unreadable;
    if (!stamp->starts_with(settings_)) return Earlier::other_settings;
    std::string expected = settings_;
    for (const InputFile& file : job.files) expected += stamp_line(file);
    const bool same = !job.is_pipe() && stamp->starts_with(expected) &&
                      side_cars_unchanged(std::string_view(*stamp).substr(expected.size()));
    return same ? Earlier::finished : Earlier::other_input;
}

Attributes Provenance::attributes(const Job& job, const RecordingInfo& recording, const DeviceInfo& device) const {
    std::string stamp = settings_;
    std::vector<std::string> sources;
    std::set<std::string> described;
    for (const InputFile& file : job.files) {
        stamp += stamp_line(file);
        sources.push_back(file.real_path);
        described.insert(file.path);
    }
    for (const std::string& path : recording.files) {
        if (described.insert(path).second) stamp.append(side_car_mark).append(stamp_line(describe_file(path)));
    }
    Attributes root{{"program_version", program_version()},
                    {"pipeline_name", pipeline_.name},
                    {"pipeline", pipeline_.resolved_text},
                    {"source_file", sources[0]},
                    {"source_format", recording.format},
                    {"device", device.name},
                    {"device_kind", std::string(kind_name(device.kind))},
                    {"device_driver", device.driver},
                    {stamp_attribute, stamp}};
    if (sources.size() > 1) root["joined_files"] = joined(sources, "\n");
    for (const auto& [key, value] : recording.header) root[header_attribute_name(key)] = value;
    return root;
}

bool is_stamped_result(const std::string& path) {
    return !read_stamp(path).empty();
}

}  // namespace skymill
