#include "report/sheets/bursts.h"

#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "core/text.h"
#include "report/plot/levels.h"
#include "report/plot/words.h"
#include "report/sheets/observation_text.h"
#include "report/sheets/reading.h"

namespace skymill::report {
namespace {

using namespace plot;

constexpr Colour interference_colour{150, 156, 166};

struct Cutouts {
    std::string group;
    Table table;
    Table bursts;

    Candidate burst(Count row) const {
        const double own = cell_in(table, "burst", row);
        return burst_in(bursts, own >= 0 && own < 1e15 ? static_cast<Count>(own) : row);
    }

    /// With the time from the pulse, in milliseconds, along its last axis.
    Field field(const std::string& name, Count row) const {
        Field found = Field::of_table(group, table, name);
        const double step = 1e3 * cell_in(table, "time_step", row);
        Axis& offsets = found.info.axes[2];
        offsets = {"Time from the pulse", offsets.length, "ms", offsets.at(0) * step, step};
        return found;
    }
};

/// Fewer sub-bands for a fainter burst, so that it stays near 3 sigma in each.
Count waterfall_rows(double snr) {
    return snr < 10 ? 16 : snr < 20 ? 32 : 256;
}

Panel waterfall_panel(const ResultReader& reader, const Field& field, Count row, double snr, const Rect& frame) {
    const GridBuilder builder =
        field.grid(reader, field.row(row), 2, 1, static_cast<Count>(frame.width), waterfall_rows(snr));
    Panel panel{frame, scale_of(field.axis(2), builder.x()), scale_of(field.axis(1), builder.y())};
    Grid grid = builder.means();
    // Means of several sub-bands have less than unit noise.
    const double gain =
        std::sqrt(std::max(static_cast<double>(field.axis(1).length) / static_cast<double>(grid.rows), 1.0));
    for (double& value : grid.values) value *= gain;
    const double brightest = std::fmax(quantiles(grid.values, {0.997})[0], 4);
    panel.show(std::move(grid), {"Intensity", "σ", {-2, brightest}});
    return panel;
}

/// The middle trial of the DM-time plane is the sum of the whole band at the burst's DM.
Panel pulse_panel(const ResultReader& reader, const Field& plane, Count row, const Scale& time, const Rect& frame) {
    const Curve curve = plane.curve(reader, {row, plane.axis(1).length / 2, 0}, 2, frame.width);
    Panel panel{frame, time.unlabelled(), Scale{"Intensity", "σ", extent(curve.y)}.padded(0.06, 0.08),
                "Dedispersed pulse"};
    panel.mark_y(0, colours::muted);
    panel.lines.push_back({curve, {colours::ink, 1.1}});
    return panel;
}

Panel plane_panel(const ResultReader& reader, Field plane, const Table& table, Count row, const Rect& frame) {
    Axis& trials = plane.info.axes[1];
    if (trials.length == 1)
        return {.frame = frame,
                .x = scale_of(plane.axis(2)),

                .placeholder = "one channel: no DM can be told"};
    const double low = cell_in(table, "dm_low", row);
    trials = {"dm", trials.length, "pc/cm^3", low,
              (cell_in(table, "dm_high", row) - low) / static_cast<double>(trials.length - 1)};
    const GridBuilder builder =
        plane.grid(reader, plane.row(row), 2, 1, static_cast<Count>(frame.width), static_cast<Count>(frame.height));
    Panel panel{frame, scale_of(plane.axis(2), builder.x()), scale_of(trials, builder.y())};
    Grid grid = builder.means();
    const double brightest = std::fmax(extent(grid.values).high, 4);
    panel.show(std::move(grid), {"Intensity", "σ", {-2, brightest}});
    return panel;
}

std::vector<FactList> burst_facts(const Cutouts& cutouts, const Candidate& burst, double left) {
    const auto cell = [&](const char* column) { return cell_in(cutouts.bursts, column, burst.row); };
    std::vector<Fact> numbers{{"S/N", fixed(burst.snr, 1)},
                              {"DM", std::isnan(burst.dm) ? "–" : fixed(burst.dm, 2) + " pc/cm³"},
                              {"Width", period_text(burst.width, 3)},
                              {"Time", fixed(burst.time, 4) + " s"},
                              {"MJD", fixed(cell("mjd"), 9)},
                              {"Sample", fixed(cell("sample"), 0)},
                              {"Detections", fixed(cell("members"), 0)}};
    std::vector<Fact> setting = observation_facts(cutouts.table.observation);
    setting.push_back({"Beam", fixed(burst.beam, 0)});
    return {{{left, figure_top - 10}, 236, numbers},
            {{left + 236, figure_top - 10}, figure_width - left - 242, setting}};
}

Figure burst_figure(const ResultReader& reader, const Cutouts& cutouts, Count row) {
    const Candidate burst = cutouts.burst(row);
    const Field plane = cutouts.field("dm_time", row);
    const Panel waterfall =
        waterfall_panel(reader, cutouts.field("waterfall", row), row, burst.snr, {figure_left, 212, 352, 320});
    const Panel pulse = pulse_panel(reader, plane, row, waterfall.x, {figure_left, figure_top + 4, 352, 124});
    const Panel dm_time = plane_panel(reader, plane, cutouts.table, row, {582, 212, 344, 320});
    std::string title = fmt::format("Burst candidate {}", burst.row + 1);
    if (!std::isnan(burst.snr)) title += ": S/N " + fixed(burst.snr, 1);
    if (!std::isnan(burst.dm)) title += ", DM " + fixed(burst.dm, 1);
    std::string note = "A burst is upright in the waterfall, and a bow tie in the DM-time plane.";
    if (const double top = number_in(cutouts.bursts.attributes, "reference_frequency"); top > 0) {
        note += fmt::format(" Times are at {:.7g} MHz.", top);
    }
    Figure figure = figure_of(title, {pulse, waterfall, dm_time}, note);
    figure.fact_lists = burst_facts(cutouts, burst, 510);
    return figure;
}

Interval searched(const Table& bursts, const Table& events, const char* column, const char* from, const char* to) {
    Interval span = extent(events.column(column));
    span.include(number_in(bursts.attributes, from));
    span.include(number_in(bursts.attributes, to));
    return span;
}

void label_strongest(Panel& panel, const Table& bursts, bool has_dm) {
    constexpr std::size_t most_labels = 12;
    for (Count row = 0; row < bursts.rows() && panel.callouts.size() < most_labels; ++row) {
        const Candidate burst = burst_in(bursts, row);
        const double y = has_dm ? burst.dm : burst.snr;
        if (burst.interference || !std::isfinite(burst.time + y)) continue;
        panel.dots.push_back({burst.time, y, 2.2, colours::red});
        panel.callouts.push_back({burst.time, y, {fmt::format("burst {}", row + 1), "S/N " + fixed(burst.snr, 1)}});
    }
}

Figure events_figure(const Table& bursts, const Table& events) {
    const Interval dms = searched(bursts, events, "dm", "searched_dm_min", "searched_dm_max");
    const bool has_dm = dms.width() > 0;
    const Scale snr = Scale{"S/N", "", extent(events.column("snr"))}.padded(0.08, 0.2);
    const Scale time =
        Scale{"Time", "s", searched(bursts, events, "time", "searched_time_from", "searched_time_to")}.padded(0.01,
                                                                                                              0.01);
    Panel when{has_dm ? Rect{figure_left, figure_top, 720, 340} : wide_frame(figure_top, 280), time,
               has_dm ? Scale{"DM", "pc/cm^3", dms}.padded(0.03, 0.14) : snr};
    if (events.rows() == 0) {
        when.frame = wide_frame(figure_top, 100);
        if (!has_dm) when.y = {};
        when.placeholder = "nothing above S/N " + fixed(number_in(events.attributes, "threshold"), 1);
        return figure_of("Single-pulse detections", {when});
    }
    Panel how_strong{{818, figure_top, 156, 340}, snr, when.y.unlabelled()};
    for (Count row = 0; row < events.rows(); ++row) {
        const Candidate event = burst_in(events, row);
        const double cluster = cell_in(events, "burst", row);
        const bool unwanted = event.interference || (cluster >= 0 && cluster < 1e15 &&
                                                     cell_in(bursts, "interference", static_cast<Count>(cluster)) > 0);
        const Colour colour = (unwanted ? interference_colour : colours::blue).faded(0.4);
        when.dots.push_back({event.time, has_dm ? event.dm : event.snr, has_dm ? dot_radius(event.snr) : 2.5, colour});
        how_strong.dots.push_back({event.snr, event.dm, 1.6, colour});
        if (unwanted) when.legend = {{"in most beams: interference", interference_colour}};
    }
    when.thin_out_dots();
    how_strong.thin_out_dots();
    label_strongest(when, bursts, has_dm);
    std::string note =
        fmt::format("{} in {}", how_many(events.rows(), "detection"), how_many(bursts.rows(), "candidate"));
    note += has_dm ? ". A larger dot is a stronger detection." : ".";
    return figure_of("Single-pulse detections", has_dm ? std::vector{when, how_strong} : std::vector{when}, note);
}

}  // namespace

bool holds_cutouts(const Table& outline) {
    return has_array(outline, "waterfall", 3) && has_array(outline, "dm_time", 3) && outline.has("time_step");
}

void add_cutouts(Contents& contents, const std::string& group, const Table& outline, const Table& bursts) {
    const auto cutouts = std::make_shared<const Cutouts>(Cutouts{group, outline, bursts});
    const Field waterfalls = Field::of_table(group, outline, "waterfall");
    for (Count row = 0; row < std::min(outline.rows(), waterfalls.axis(0).length); ++row) {
        contents.sheets.push_back(
            {.topic = fmt::format("burst {}", cutouts->burst(row).row + 1),
             .values = 2 * waterfalls.size() / waterfalls.axis(0).length,
             .make = [cutouts, row](const ResultReader& reader) { return burst_figure(reader, *cutouts, row); },
             .candidates = {cutouts->burst(row)},
             .of_candidate = true});
    }
}

void add_burst_overview(Contents& contents, const Table& bursts, const std::string& events, Count event_count) {
    const auto make = [=](const ResultReader& reader) {
        return events_figure(bursts, events.empty() ? bursts : in_turn([&] { return reader.columns(events); }));
    };
    contents.sheets.push_back({.topic = "detections", .values = 10 * event_count, .make = make});
}

}  // namespace skymill::report
