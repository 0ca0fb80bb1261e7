#include "io/read/formats/presto.h"

#include <sys/stat.h>

#include "core/error.h"
#include "core/text.h"
#include "io/read/flat_reader.h"
#include "io/read/header.h"
#include "io/read/limits.h"
#include "io/read/spans.h"

namespace skymill {
namespace {

/// The labels that matter, by how they start, since their endings vary.
const std::map<std::string_view, std::string> short_names{{"Telescope used", "telescope"},
                                                          {"Instrument used", "instrument"},
                                                          {"Object being observed", "object"},
                                                          {"J2000 Right Ascension", "ra"},
                                                          {"J2000 Declination", "dec"},
                                                          {"Epoch of observation", "mjd"},
                                                          {"Barycentered?", "barycentered"},
                                                          {"Number of bins", "bins"},
                                                          {"Width of each time series bin", "bin_width"},
                                                          {"Dispersion measure", "dm"},
                                                          {"Central freq of low channel", "low_channel"},
                                                          {"Total bandwidth", "bandwidth"},
                                                          {"Number of channels", "channels"},
                                                          {"Channel bandwidth", "channel_width"}};

struct Inf {
    Attributes fields;
    /// The stretches of real samples; none where there are no breaks.
    std::vector<Range> recorded;
};

Inf parse_inf(std::string_view text, const std::string& name) {
    Inf inf;
    for (const std::string_view line : split_words(text, "\r\n")) {
        const auto equals = line.rfind('=');
        const std::string_view label = trimmed(line.substr(0, equals));
        if (label.starts_with("Any additional notes")) break;
        if (equals == std::string_view::npos) continue;
        const std::string_view value = line.substr(equals + 1);
        if (label.starts_with("On/Off bin pair")) {
            const std::vector<double> pair = to_numbers(value, ", \t");
            const auto earliest = static_cast<double>(inf.recorded.empty() ? 0 : inf.recorded.back().end() - 1);
            if (pair.size() != 2 || pair[0] < earliest || pair[1] < pair[0] || pair[1] > limits::samples) {
                fail("{}: '{:.80}' is not a first and a last sample, in order", name, trimmed(line));
            }
            inf.recorded.push_back(between(static_cast<Count>(pair[0]), static_cast<Count>(pair[1]) + 1));
            continue;
        }
        const auto known =
            std::ranges::find_if(short_names, [&](const auto& entry) { return label.starts_with(entry.first); });
        inf.fields[known == short_names.end() ? std::string(label) : known->second] = to_value(value);
    }
    // After trailing padding, a last pair of one sample only closes the list.
    const std::size_t pairs = inf.recorded.size();
    if (pairs > 1 && inf.recorded.back().count == 1 && inf.recorded.back().first > inf.recorded[pairs - 2].end()) {
        inf.recorded.pop_back();
    }
    return inf;
}

void describe_series(const Header& header, RecordingInfo& info) {
    Observation& observation = info.observation;
    observation.source_name = header.text("object");
    observation.telescope = header.text("telescope");
    observation.right_ascension_hours = from_sexagesimal(header.text("ra"));
    observation.declination_degrees = from_sexagesimal(header.text("dec"));
    observation.start = Epoch::from_mjd(header.number("mjd"));
    observation.barycentric = header.number("barycentered").value_or(0) != 0;
    observation.dedispersed_at = header.number("dm");
    observation.polarisations = Polarisations::total_first;
    set_sampling(info, header.number("bin_width"));

    const auto lowest = header.number("low_channel");
    if (!lowest) return;
    const Count channels = std::max<Count>(header.count("channels", 1), 1);
    const double highest = *lowest + header.number("channel_width").value_or(0) * static_cast<double>(channels - 1);
    observation.summed_band = Observation::Band{*lowest, highest, channels};
    // The times are those of arrival in the highest channel.
    set_channels(info, highest, header.number("bandwidth"));
}

class PrestoReader : public FlatReader {
public:
    PrestoReader(Source source, RecordingInfo info, std::vector<Range> recorded)
        : FlatReader(std::move(source), std::move(info), {}), recorded_(std::move(recorded)) {}

    Delivery read(const Box& box, std::span<std::byte> into) override {
        Delivery delivery = FlatReader::read(box, into);
        if (!recorded_.empty()) delivery.missing = visit_spans(recorded_, box, [](std::size_t, const Box&) {});
        return delivery;
    }

private:
    std::vector<Range> recorded_;
};

std::string inf_path_of(const std::string& path) {
    return path.substr(0, path.size() - extension_of(path).size()) + ".inf";
}

Opened open_presto(Source source, const InputSettings& /*settings*/) {
    const std::string name = source.file().name();
    const std::string inf_path = inf_path_of(name);
    if (!has_presto_inf(name)) {
        fail("{}: a PRESTO series needs {} beside it; for bare samples, give input.format=raw and input.type", name,
             inf_path);
    }
    Inf inf = parse_inf(read_text_file(inf_path, limits::header_bytes), inf_path);
    const Header header(inf.fields, inf_path);
    if (!header.has("bins")) fail("{}: it gives no number of bins; it is damaged or not PRESTO's", inf_path);
    RecordingInfo info{"PRESTO", {SampleType::float32}};
    info.header = inf.fields;
    info.files = {inf_path};
    set_shape(info, name, 0, 1, 1, 1);
    describe_series(header, info);

    // The pairs say nothing of samples beyond the stated length.
    const Count stated = header.count("bins");
    if (!inf.recorded.empty()) inf.recorded.push_back({std::max(stated, inf.recorded.back().end()), limits::samples});
    auto reader = std::make_unique<PrestoReader>(std::move(source), std::move(info), std::move(inf.recorded));
    if (stated != reader->info().rows()) {
        reader->description().warnings.push_back(fmt::format(
            "the .inf says {} samples, but the file holds {}; those are read", stated, reader->info().rows()));
    }
    return reader;
}

}  // namespace

bool has_presto_inf(const std::string& path) {
    struct stat status {};
    return stat(inf_path_of(path).c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

Format presto_format() {
    return {"presto", ".dat", nullptr, open_presto};
}

}  // namespace skymill
