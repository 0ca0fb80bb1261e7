// The list that your_candmaker.py takes. That program opens the one file that a row names, and reads only plain SIGPROC
// and PSRFITS. A burst that lies whole in no such file gets an excerpt of the recording.

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "astro/dispersion.h"
#include "core/attributes.h"
#include "core/error.h"
#include "io/export/burst_list.h"
#include "io/export/excerpt.h"
#include "io/export/exporter.h"
#include "io/read/header.h"
#include "io/read/joined.h"
#include "io/result/csv.h"

namespace skymill {
namespace {

/// FETCH looks at 256 bins, each half as long as the burst but at least one sample.
constexpr double widths_around_burst = 128;

/// Whether `your` finds in this file the samples that were searched, at the same times.
bool your_reads(const RecordingInfo& recording, const RecordingInfo::Part& part) {
    for (const char* key : {"tsamp", "sample_rate", "fch1", "foff", "axes", "type"}) {
        if (recording.input.contains(key)) return false;
    }
    if (!part.as_declared || recording.axes[beam_axis].length > 1 || recording.axes[channel_axis].step > 0) {
        return false;
    }
    if (recording.format == "PSRFITS") return part.path.ends_with(".fits") || part.path.ends_with(".sf");
    // It loses its place in a SIGPROC header at any other key.
    const auto keys = split_words(
        "rawdatafile source_name machine_id barycentric pulsarcentric telescope_id src_raj src_dej "
        "az_start za_start data_type fch1 foff nchans nbeams ibeam nbits tstart tsamp nifs");
    return recording.format == "SIGPROC" && part.path.ends_with(".fil") && recording.samples.bits() >= 8 &&
           std::ranges::all_of(recording.header,
                               [&](const auto& field) { return std::ranges::count(keys, field.first) > 0; });
}

/// Where a burst lies in the recording.
struct Sweep {
    /// Of its centre in the recording's highest channel, which may be above the highest that was searched.
    double time = 0;
    Range rows;
    /// All that FETCH reads around it.
    Range surroundings;
};

Sweep sweep_of(const ListedBurst& burst, const Table& bursts, const RecordingInfo& recording) {
    const Axis& channels = recording.axes[channel_axis];
    const auto [lowest, highest] = std::minmax({channels.at(0), channels.at(channels.length - 1)});
    const auto attribute = [&](const std::string& name, double otherwise) {
        return bursts.attributes.contains(name) ? number_attribute(bursts.attributes, name) : otherwise;
    };
    const auto delay_at = [&, top = highest](double frequency) {
        return attribute("dispersion_constant", default_dispersion_constant) * burst.dm *
               (1 / (frequency * frequency) - 1 / (top * top));
    };
    const double time = burst.time - delay_at(attribute("reference_frequency", highest));
    const double tsamp = recording.axes[time_axis].step;
    const auto around = [&](double before, double after) {
        const auto row_at = [&](double seconds) {
            return std::llround(std::clamp<double>(seconds / tsamp, 0, static_cast<double>(recording.rows() - 1)));
        };
        return between(row_at(time - before), row_at(time + after) + 1);
    };
    const double width = burst.width_in_samples * tsamp;
    const double delay = std::abs(delay_at(lowest));
    const double reach = delay + widths_around_burst * width;
    return {time, around(width, delay + width), around(reach, reach)};
}

bool holds_rows(Range outer, Range inner) {
    return inner.first >= outer.first && inner.end() <= outer.end();
}

/// The files of one beam in which FETCH can find bursts: the recording's own, and then excerpts.
class FetchFiles {
public:
    FetchFiles(const Destination& destination, double beam) : destination_(destination), beam_(beam) {
        for (const RecordingInfo::Part& part : destination.recording->parts) {
            if (your_reads(*destination.recording, part)) files_.push_back(part);
        }
    }

    /// Excerpts that would overlap are one, so that together they are never longer than the recording.
    void add_excerpts(std::vector<Sweep> sweeps) {
        std::erase_if(sweeps, [&](const Sweep& sweep) { return holding(sweep) != nullptr; });
        if (sweeps.empty()) return;
        std::ranges::sort(sweeps, {}, [](const Sweep& sweep) { return sweep.surroundings.first; });
        std::vector<Range> spans;
        for (const Sweep& sweep : sweeps) {
            if (spans.empty() || spans.back().end() < sweep.surroundings.first) spans.push_back(sweep.surroundings);
            spans.back() = between(spans.back().first, std::max(spans.back().end(), sweep.surroundings.end()));
        }
        std::vector<std::string> paths;
        paths.reserve(destination_.recording->parts.size());
        for (const RecordingInfo::Part& part : destination_.recording->parts) paths.push_back(part.path);
        const auto reader = open_joined(paths, destination_.recording->input);
        for (const Range& span : spans) {
            File file = destination_.add(
                fmt::format("{}{}.fetch_{}.fil", destination_.part, destination_.beam_suffix(beam_), span.first));
            write_excerpt(*reader, std::llround(beam_), span, file);
            files_.push_back({file.name(), span});
            file.close();
        }
    }

    const RecordingInfo::Part* holding(const Sweep& sweep) const {
        const auto found =
            std::ranges::find_if(files_, [&](const auto& file) { return holds_rows(file.rows, sweep.rows); });
        return found == files_.end() ? nullptr : &*found;
    }

private:
    const Destination& destination_;
    double beam_;
    std::vector<RecordingInfo::Part> files_;
};

}  // namespace

void check_fetch(const RecordingInfo& recording) {
    constexpr std::string_view remedy = "export the spectra as fil, and search that file";
    const Axis& channels = recording.axes[channel_axis];
    if (recording.rows() == unknown_length) fail("FETCH reads the samples again, and a pipe's are gone; {}", remedy);
    if (recording.samples.complex || recording.observation.polarisations == Polarisations::voltages) {
        fail("FETCH reads spectra, and the recording holds voltages; {}", remedy);
    }
    if (channels.length == 1 || !channels.values.empty()) {
        fail("FETCH needs a recording of several evenly spaced channels; export the list as csv or cand");
    }
}

void export_fetch(const Table& bursts, const Destination& destination) {
    const RecordingInfo& recording = *destination.recording;
    for (const auto& [beam, list] : list_bursts(bursts, recording)) {
        std::vector<Sweep> sweeps;
        sweeps.reserve(list.size());
        for (const ListedBurst& burst : list) sweeps.push_back(sweep_of(burst, bursts, recording));
        FetchFiles files(destination, beam);
        files.add_excerpts(sweeps);
        std::string text = "file,snr,stime,width,dm,label,chan_mask_path,num_files\n";
        for (std::size_t i = 0; i < list.size(); ++i) {
            const RecordingInfo::Part& file = *files.holding(sweeps[i]);
            text += fmt::format("{},{:.4f},{:.9f},{},{:.4f},0,,1\n",
                                csv_quoted(std::filesystem::absolute(file.path).string()), list[i].snr,
                                sweeps[i].time - recording.axes[time_axis].at(file.rows.first), list[i].log2_width(),
                                list[i].dm);
        }
        destination.write_text(destination.part + destination.beam_suffix(beam) + ".fetch.csv", text);
    }
}

}  // namespace skymill
