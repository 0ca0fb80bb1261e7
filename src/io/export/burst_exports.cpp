#include <libdeflate.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <new>

#include "core/attributes.h"
#include "io/export/burst_list.h"
#include "io/export/exporter.h"
#include "io/export/presto_inf.h"

namespace skymill {
namespace {

std::string gzipped(std::string_view text) {
    constexpr int level = 6;
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
        libdeflate_alloc_compressor(level), libdeflate_free_compressor);
    if (!compressor) throw std::bad_alloc();
    std::string packed(libdeflate_gzip_compress_bound(compressor.get(), text.size()), '\0');
    packed.resize(libdeflate_gzip_compress(compressor.get(), text.data(), text.size(), packed.data(), packed.size()));
    return packed;
}

/// Other programs hold the number of a sample in an unsigned integer, or use it as an index.
Count counted_from_start(Count sample) {
    return std::max<Count>(sample, 0);
}

/// PRESTO stops reading at the first row past the time that it is asked for, so the rows go in order of time. It
/// passes over a row that lies before the start of the series, so such a burst is listed at the start.
std::string singlepulse_text(std::vector<ListedBurst> bursts) {
    std::ranges::stable_sort(bursts, {}, &ListedBurst::time);
    std::string text = "# DM      Sigma      Time (s)     Sample    Downfact\n";
    for (const ListedBurst& burst : bursts) {
        text += fmt::format("{:7.2f} {:7.2f} {:13.6f} {:10} {:7.0f}\n", burst.dm, burst.snr, std::max(burst.time, 0.0),
                            counted_from_start(burst.sample), burst.width_in_samples);
    }
    return text;
}

/// The series that was searched, from the start of the recording. A pipe's length is known only up to its last burst.
PrestoInf searched_series(const Table& bursts, const RecordingInfo& recording) {
    PrestoInf inf{.observation = bursts.observation,
                  .band = summed_band(bursts.observation, recording),
                  .epoch = bursts.observation.mjd_at(0).value_or(0),
                  .tsamp = number_attribute(bursts.attributes, "tsamp")};
    double seconds = 0;
    if (recording.rows() != unknown_length) seconds = recording.axes[time_axis].at(recording.rows());
    for (const Burst& burst : burst_format().rows(bursts)) seconds = std::max(seconds, burst.time + burst.width);
    inf.samples = std::max<Count>(std::llround(seconds / inf.tsamp), 1);
    return inf;
}

}  // namespace

void export_heimdall(const Table& bursts, const Destination& destination) {
    for (const auto& [beam, list] : list_bursts(bursts, *destination.recording)) {
        std::string text;
        for (const ListedBurst& burst : list) {
            text += fmt::format("{:.4f}\t{}\t{:.9f}\t{}\t{}\t{:.4f}\t{}\t{}\t{}\n", burst.snr,
                                counted_from_start(burst.sample), burst.time, burst.log2_width(), burst.dm_index,
                                burst.dm, burst.members, counted_from_start(burst.first_sample),
                                counted_from_start(burst.last_sample));
        }
        destination.write_text(destination.part + destination.beam_suffix(beam) + ".cand", text);
    }
}

// PRESTO's plot takes its range of DMs, and its count at each, from the .inf of each list. So beside the list of all
// bursts there is one for each trial, named by the DM of its first burst. Those are compressed, which keeps
// `*.singlepulse` from naming a burst twice.
void export_singlepulse(const Table& bursts, const Destination& destination) {
    const auto lists = list_bursts(bursts, *destination.recording);
    PrestoInf inf = searched_series(bursts, *destination.recording);
    const auto write_inf = [&](const std::string& suffix, const std::vector<ListedBurst>& list) {
        inf.name = destination.stem + suffix;
        inf.dm = list.empty() ? 0 : list[0].dm;
        destination.write_text(suffix + ".inf", inf.text());
    };
    for (const auto& [beam, list] : lists) {
        const std::string suffix = destination.part + destination.beam_suffix(beam);
        destination.write_text(suffix + ".singlepulse", singlepulse_text(list));
        write_inf(suffix, list);
        std::map<std::string, std::vector<ListedBurst>> by_dm;
        std::map<Count, double> trial_dms;
        for (const ListedBurst& burst : list) {
            const double dm = trial_dms.try_emplace(burst.dm_index, burst.dm).first->second;
            by_dm[fmt::format("{}_DM{:.2f}", suffix, dm)].push_back(burst);
        }
        for (const auto& [dm_suffix, at_dm] : by_dm) {
            destination.write_text(dm_suffix + ".singlepulse.gz", gzipped(singlepulse_text(at_dm)));
            write_inf(dm_suffix, at_dm);
        }
    }
}

}  // namespace skymill
