#include "batch/provenance.h"

#include <cctype>

#include "compute/program.h"
#include "core/text.h"
#include "core/version.h"

namespace skymill {
namespace {

std::string kernels_fingerprint() {
    std::string each;
    for (const EmbeddedFile& file : kernel_files()) each += fingerprint(file.text);
    return fingerprint(each);
}

/// netCDF, through which xarray reads, is strict about names.
std::string header_attribute_name(std::string key) {
    std::ranges::replace_if(
        key, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-' && letter != '.'; }, '_');
    return "header_" + key.substr(0, 200);
}

}  // namespace

Provenance::Provenance(const Pipeline& pipeline, bool force)
    : pipeline_(pipeline),
      force_(force),
      settings_(fmt::format("skymill {} pipeline {} kernels {}", program_version(), pipeline.fingerprint,
                            kernels_fingerprint())) {}

Origin Provenance::origin(std::vector<FileStatus> files) const {
    const MadeFrom made_from = files[0].is_pipe ? MadeFrom::pipe : MadeFrom::files;
    return {made_from, settings_, std::move(files), force_};
}

Attributes Provenance::attributes(const Job& job, const RecordingInfo& recording, const DeviceInfo& device) const {
    std::vector<std::string> sources(job.files.size());
    std::ranges::transform(job.files, sources.begin(), &FileStatus::real_path);
    Attributes root{{"program_version", program_version()},
                    {"pipeline_name", pipeline_.name},
                    {"pipeline", pipeline_.resolved_text},
                    {"source_file", sources[0]},
                    {"source_format", recording.format},
                    {"device", device.name},
                    {"device_kind", std::string(kind_name(device.kind))},
                    {"device_driver", device.driver}};
    if (sources.size() > 1) root["joined_files"] = joined(sources, "\n");
    for (const auto& [key, value] : recording.header) root[header_attribute_name(key)] = value;
    return root;
}

}  // namespace skymill
