// The single-pulse search (Cordes & McLaughlin 2003, ApJ 596, 1142): each dedispersed series is matched with boxcars of
// many widths, and the detections of one pulse are then clustered. This file plans it; the boxcars are in
// boxcar_search.cpp, and the clustering in clustering.cpp.
//
// Gaussian noise passes the default threshold of S/N 7 in about one of 10^12 boxcars, and a survey's pointing
// has fewer than that.

#include <cmath>

#include "astro/dispersion.h"
#include "core/text.h"
#include "stages/bursts/burst_tables.h"
#include "stages/stage.h"
#include "stages/step.h"
#include "stages/time_axis.h"

namespace skymill {
namespace {

void require_dedispersed(const StreamInfo& info) {
    require_power_series(info);
    require_sampling_time(info.axes[0]);
    for (const std::string& name : axes_other_than(info, {"beam", "dm"})) {
        if (info.axis(name).length == 1) continue;
        fail("it searches one series for each beam and DM, and its input has {} entries along '{}'; put {} before it",
             info.axis(name).length, name, name == "pol" ? "`intensity`" : "`dedisperse` or `aggregate`");
    }
}

SearchedPart describe_part(const StreamInfo& info) {
    const auto dedispersion = info.processing.dedispersion.value_or(Processing::Dedispersion{});
    SearchedPart part{
        .time = info.axes[0], .downsampling = dedispersion.downsampling, .first_dm_index = dedispersion.first_dm_index};
    part.dms =
        info.has("dm") ? info.axis("dm").coordinates() : std::vector{info.observation.dedispersed_at.value_or(NAN)};
    const auto band = info.observation.summed_band;
    const double constant = info.observation.dispersion_constant;
    for (const double dm : part.dms) {
        const bool known = band && band->lowest > 0 && info.has("dm");
        part.sweeps.push_back(known ? dispersion_delay(dm, band->lowest, band->highest, constant) : 0);
    }
    // Dedispersion writes zero where it has no samples.
    part.request.zero_is_missing = info.processing.dedispersion.has_value();
    if (dedispersion.padded) {
        for (const double sweep : part.sweeps) {
            part.request.padded_rows.push_back(static_cast<int>(std::lround(sweep / part.time.step)));
        }
    }
    return part;
}

/// The sampling time in which the column `sample` counts. Other programs expect that of the recording. Where the
/// pipeline made its own filterbank from voltages, it is `own_sample`, that of the filterbank.
double counted_sample(const RecordingInfo& recording, const StreamInfo& info, double own_sample) {
    const auto band = info.observation.summed_band;
    const bool channelised = recording.samples.complex ||
                             recording.observation.polarisations == Polarisations::voltages ||
                             (band && band->channels > recording.axes[channel_axis].length);
    return channelised ? own_sample : recording.axes[time_axis].step;
}

/// Boxcars stop at this share of the baseline's window. Removing the baseline takes out whatever varies more slowly
/// than the window, both noise and faint pulses, so a wider boxcar finds nothing real. Its noise is then so low that
/// what is left of a bright pulse, smeared at a wrong DM, would stand out as a false one.
constexpr double widest_share_of_baseline = 0.7;

/// In samples of `finest`, the time axis before any downsampling.
Count widest_boxcar(StageContext& context, const StreamInfo& info, const Axis& finest) {
    const Parameters& parameters = context.parameters;
    const double baseline = info.processing.normalization ? info.processing.normalization->baseline : HUGE_VAL;
    const auto useful = static_cast<Count>(std::min(widest_share_of_baseline * baseline / finest.step, 0x1p40));
    if (!parameters.has("max_width")) return std::min<Count>(useful, 4096);
    const Count asked = parameters.samples("max_width", finest);
    if (asked > useful && std::isfinite(baseline)) {
        context.warnings.push_back(
            fmt::format("widths above {} are left out, since a baseline of {} was removed; raise it",
                        format_seconds(widest_share_of_baseline * baseline), format_seconds(baseline)));
    }
    return std::min(asked, useful);
}

void plan_single_pulse(StageContext& context) {
    const Parameters& parameters = context.parameters;
    Graph& graph = context.graph;
    const std::vector<StreamId> streams = context.streams();
    const StreamInfo& first = graph.info(streams[0]);
    BurstSearch search{.coincidence = parameters.number("coincidence"), .observation = first.observation};
    for (const StreamId stream : streams) {
        require_dedispersed(graph.info(stream));
        search.parts.push_back(describe_part(graph.info(stream)));
    }
    if (first.rows() < Tier::least_rows) {
        throw LeftOut(
            fmt::format("{} samples are too few to show their noise; it takes {}", first.rows(), Tier::least_rows));
    }

    Axis finest = first.axes[0];
    finest.step /= static_cast<double>(search.parts[0].downsampling);
    const Count most_width = widest_boxcar(context, first, finest);
    for (std::size_t i = 0; i < streams.size(); ++i) {
        SearchedPart& part = search.parts[i];
        part.request.most_width = std::max<Count>(most_width / part.downsampling, 1);
        part.request.threshold = static_cast<float>(parameters.number("threshold"));
        part.request.capacity = parameters.integer("max_events");
        part.tiers = add_boxcar_search(graph, streams[i], part.request);
    }
    search.beams = first.has("beam") ? first.axis("beam") : Axis{};
    search.tsamp = counted_sample(graph.recording(), first, finest.step);
    search.attributes["dispersion_constant"] = first.observation.dispersion_constant;
    if (const auto band = first.observation.summed_band) search.attributes["reference_frequency"] = band->highest;

    const std::vector<TableId> tables = add_burst_tables(graph, std::move(search));
    context.publish(tables[0]);
    context.publish(tables[1], "events", true);
}

}  // namespace

StageType single_pulse_stage() {
    using Kind = Parameter::Kind;
    return {
        .name = "single_pulse",
        .summary =
            "Finds pulses in dedispersed series with boxcars, and gives one row for each, strongest first. "
            "The port 'events' has the detections that they were clustered from.",
        .parameters = {{.name = "threshold", .default_text = "7", .help = "The least S/N.", .least = 1, .most = 1e4},
                       {.name = "max_width",
                        .kind = Kind::length,
                        .help = "The widest boxcar: by default 4096 samples, counted before dedisperse downsamples, "
                                "and never more than 0.7 of the baseline that was removed."},
                       {.name = "max_events",
                        .kind = Kind::integer,
                        .default_text = "100000",
                        .help = "The most detections kept. Beyond it the weakest are dropped, and counted.",
                        .least = 1,
                        .most = 1e7},
                       {.name = "coincidence",
                        .default_text = "0.5",
                        .help = "A pulse in more than this share of the beams, and in three at least, is marked as "
                                "interference; 1 marks none.",
                        .least = 0,
                        .most = 1}},
        .plan = plan_single_pulse,
        .takes_parts = true};
}

}  // namespace skymill
