#include "core/error.h"
#include "core/text.h"
#include "io/read/formats/lofar.h"
#include "io/read/formats/sigproc.h"
#include "io/read/hdf5/dataset_reader.h"
#include "io/read/hdf5/mask.h"
#include "io/read/header.h"

namespace skymill {
namespace {

bool has_hdf5_signature(std::string_view head) {
    // It follows the user block, if there is one.
    for (std::size_t at = 0; at < head.size(); at = std::max<std::size_t>(2 * at, 512)) {
        if (head.substr(at).starts_with("\x89HDF\r\n\x1a\n")) return true;
    }
    return false;
}

std::vector<RecordingAxis> filterbank_axes(const std::vector<Count>& shape, const Header& header) {
    if (shape.size() == 1) return {time_axis};
    if (shape.size() == 2) return {time_axis, channel_axis};
    if (shape.size() == 4) return {time_axis, beam_axis, pol_axis, channel_axis};
    return {time_axis, header.number("nbeams") == shape[1] ? beam_axis : pol_axis, channel_axis};
}

/// Any dataset may carry SIGPROC's keywords as attributes; those of a filterbank always do.
Opened open_dataset(const Hdf5Input& input, const std::string& path, const InputSettings& settings, bool filterbank) {
    const std::string& name = input.name();
    if (!input.has(path)) fail("{}: it has no dataset '{}'; {}", name, path, suggestion(path, input.datasets()));
    auto dataset = std::make_unique<Dataset>(input, path);
    const Attributes fields = input.attributes(path);
    const Header header(fields, name);
    const std::vector<Count> shape = dataset->shape();
    if (settings.axes.empty() && !filterbank && shape.size() > 1) {
        std::vector<std::string> lengths;
        lengths.reserve(shape.size());
        for (const Count length : shape) lengths.push_back(std::to_string(length));
        fail(
            "{}: {} has the shape {}; name its dimensions in that order, from time, beam, pol and channel, as in --set "
            "input.axes=time,channel or input.axes=channel,time",
            name, path, joined(lengths, " x "));
    }
    const std::vector<RecordingAxis> axes = settings.axes.empty() ? filterbank_axes(shape, header) : settings.axes;
    Opened reader = std::make_unique<DatasetReader>(std::move(dataset), axes, name);

    RecordingInfo& info = reader->description();
    info.format = filterbank ? "filterbank HDF5" : "HDF5";
    info.header = fields;
    describe_filterbank(info, name);
    info.observation.right_ascension_hours = header.number("src_raj");
    info.observation.declination_degrees = header.number("src_dej");
    const Count channels = info.axes[channel_axis].length;
    if (header.has("nchans") && header.number("nchans") != channels) {
        info.warnings.push_back(
            fmt::format("nchans says {:.40}, but the dataset has {} channels; check the frequencies",
                        header.text("nchans"), channels));
    }
    if (!filterbank) return reader;
    return with_mask(std::move(reader), input, axes);
}

Opened open_hdf5(Source source, const InputSettings& settings) {  // NOLINT(performance-unnecessary-value-param)
    const Hdf5Input input(source.file().name(), settings.allow_external);
    const Attributes attributes = input.attributes("/");
    const Header root(attributes, input.name());
    const bool filterbank = root.text("CLASS") == "FILTERBANK";
    const std::string& path = settings.dataset;
    if (root.text("TELESCOPE") == "LOFAR" && settings.axes.empty()) {
        if (root.text("FILETYPE") == "bf") return open_lofar_beamformed(input, settings);
        if (root.text("FILETYPE") == "tbb" && path.empty()) return open_lofar_tbb(input, settings);
    }
    if (!path.empty()) return open_dataset(input, path, settings, filterbank && path == "/data");
    if (filterbank) return open_dataset(input, "/data", settings, true);

    const std::vector<std::string> datasets = input.datasets();
    if (datasets.size() == 1) return open_dataset(input, datasets[0], settings, false);
    if (datasets.empty()) fail("{}: this HDF5 file holds no dataset", input.name());
    fail("{}: {}; to read one of its datasets, give input.dataset and input.axes. It has {}", input.name(),
         root.has("format_version") ? "this is a skymill result, not a recording" : "this HDF5 layout is not known",
         joined(datasets));
}

}  // namespace

Format hdf5_format() {
    return {"hdf5", ".h5 .hdf5 .fbh5", has_hdf5_signature, open_hdf5};
}

}  // namespace skymill
