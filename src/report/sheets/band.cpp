#include "report/sheets/band.h"

#include <cmath>

#include "report/plot/levels.h"
#include "report/sheets/arrays.h"

namespace skymill::report {
namespace {

using namespace plot;

Figure waterfall_figure(const ResultReader& reader, const Field& field, const Position& at) {
    constexpr double height = 260;
    bool shrunk = false;
    Panel stored = map_panel(reader, field, at, field.info.find("time"), field.info.find("channel"),
                             wide_frame(figure_top + 4, height, true), shrunk);
    stored.title = "As stored";
    Panel flat{wide_frame(stored.frame.bottom() + 34, height, true), stored.x.unlabelled(), stored.y,
               "Each channel less its median, over its noise"};
    Grid grid = stored.map.value_or(Map{}).grid;
    flatten_rows(grid);
    Panel series{wide_frame(flat.frame.bottom() + 14, 80, true), stored.x};
    series.lines = {{grid.column_means()}};
    series.y = Scale{"Mean", "σ", extent(series.lines[0].curve.y)}.padded(0.08, 0.08);
    flat.show(std::move(grid), {"Deviation", "σ", {-3, 5}});
    stored.x.labelled = false;
    return figure_of(field.group, {stored, flat, series}, shrinking_note(shrunk));
}

/// The mean over time in up to `cells` groups of channels.
Curve over_time(const ResultReader& reader, const Field& metric, const Position& at, Count cells) {
    return metric.grid(reader, at, metric.info.find("channel"), metric.info.find("time"), cells, 1)
        .means()
        .column_means();
}

/// The curve is taken from every channel, so that one which stands out is not averaged away.
Curve channel_levels(const ResultReader& reader, const Field& metric, const Position& at, double width) {
    Field numbered = metric;
    Axis& channels = numbered.info.axis("channel");
    channels = {"channel", channels.length};
    Envelope envelope(metric.info.axis("channel"), static_cast<Count>(width));
    envelope.add(0, over_time(reader, numbered, at, channels.length).y);
    return envelope.curve();
}

Figure bandpass_figure(const ResultReader& reader, const std::vector<Field>& metrics, const Position& at) {
    Panel panel{wide_frame(figure_top, 250), scale_of(metrics[0].info.axis("channel")).padded(0.01, 0.01)};
    std::vector<double> all;
    for (const char* name : {"mean", "median"}) {
        const Field* metric = field_named(metrics, name);
        if (metric == nullptr) continue;
        const Pen pen{series_colour(std::ssize(panel.lines)), 1.2};
        panel.lines.push_back({channel_levels(reader, *metric, at, panel.frame.width), pen, name});
        std::ranges::copy(panel.lines.back().curve.y, std::back_inserter(all));
    }
    const Field* lower = field_named(metrics, "p25");
    const Field* upper = field_named(metrics, "p75");
    if (lower != nullptr && upper != nullptr) {
        const auto cells = static_cast<Count>(panel.frame.width);
        panel.bands = {{over_time(reader, *lower, at, cells), over_time(reader, *upper, at, cells)}};
        panel.bands[0].name = "quartiles";
        std::ranges::copy(panel.bands[0].low.y, std::back_inserter(all));
        std::ranges::copy(panel.bands[0].high.y, std::back_inserter(all));
    }
    panel.y = line_scale(all, "Level", metrics[0].info.unit);
    return figure_of("Bandpass", {panel}, "Each statistic is averaged over time.");
}

}  // namespace

void flatten_rows(Grid& grid) {
    for (Count row = 0; row < grid.rows; ++row) {
        auto [middle, sigma] = spread(grid.row(row));
        // Coarse samples can have equal quartiles and still vary.
        if (sigma == 0) sigma = extent(grid.row(row)).width() / 4;
        for (Count column = 0; column < grid.columns; ++column) {
            grid.at(column, row) = (grid.at(column, row) - middle) / (sigma > 0 ? sigma : 1);
        }
    }
}

void add_waterfall(Contents& contents, const Field& field) {
    contents.add_choices(
        field.group, field, {field.info.find("time"), field.info.find("channel")},
        [=](const ResultReader& reader, const Position& at) { return waterfall_figure(reader, field, at); });
}

void add_bandpass(Contents& contents, const std::vector<Field>& metrics) {
    const StreamInfo& info = metrics[0].info;
    if (!info.has("time") || !info.has("channel") || info.axis("channel").length == 1) return;
    if (field_named(metrics, "mean") == nullptr && field_named(metrics, "median") == nullptr) return;
    const auto make = [=](const ResultReader& reader, const Position& at) {
        return bandpass_figure(reader, metrics, at);
    };
    contents.add_choices(metrics[0].group + " bandpass", metrics[0], {info.find("time"), info.find("channel")}, make,
                         {}, 4);
}

}  // namespace skymill::report
