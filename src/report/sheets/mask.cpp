#include "report/sheets/mask.h"

#include <cmath>

#include "report/plot/levels.h"
#include "report/plot/words.h"

namespace skymill::report {
namespace {

using namespace plot;

constexpr std::string_view bit_prefix = "bit_";
constexpr Colour clean_colour{247, 248, 250};
constexpr Colour missing_colour{176, 176, 176};
constexpr Colour impulse_colour = colours::ink;

struct Reason {
    Count bit = 0;
    std::string name;
    Colour colour;
    /// The share of each cell that it flags.
    Grid shares;
};

std::vector<Reason> reasons_of(const Field& mask) {
    constexpr std::size_t most_reasons = 32;
    std::vector<Reason> reasons;
    for (const auto& [name, value] : mask.info.attributes) {
        if (!name.starts_with(bit_prefix) || !std::holds_alternative<Count>(value) || reasons.size() == most_reasons)
            continue;
        reasons.push_back({std::get<Count>(value), name.substr(bit_prefix.size())});
    }
    std::ranges::sort(reasons, {}, &Reason::bit);
    Count coloured = 0;
    for (Reason& reason : reasons)
        reason.colour = reason.name == "missing" ? missing_colour : series_colour(coloured++);
    return reasons;
}

/// The share of each cell in which any of `bits` is set.
GridBuilder share_with(const ResultReader& reader, const Field& mask, const Position& at, Count bits,
                       const Rect& frame) {
    const int x = mask.info.find("time");
    const int y = mask.info.find("channel");
    GridBuilder builder(cells_of(mask.axis(x), static_cast<Count>(frame.width)),
                        cells_of(mask.axis(y), static_cast<Count>(frame.height)));
    mask.for_each_piece(reader, at, x, y, [&](Range xs, Range ys, std::span<const double> values) {
        std::vector<double> set(values.size());
        std::ranges::transform(values, set.begin(),
                               [&](double value) { return (static_cast<Count>(value) & bits) != 0; });
        builder.add(xs, ys, set, x < y);
    });
    return builder;
}

/// Each cell takes the colour of its commonest reason, and is pale if less than half of it is flagged.
Map reason_map(const Grid& flagged, const std::vector<Reason>& reasons) {
    Map map{flagged, {}, {clean_colour}};
    for (const Reason& reason : reasons)
        map.palette.insert(map.palette.end(), {reason.colour, reason.colour.faded(0.5)});
    for (std::size_t cell = 0; cell < flagged.values.size(); ++cell) {
        if (!(flagged.values[cell] > 0)) continue;
        const auto commonest =
            std::ranges::max_element(reasons, {}, [&](const Reason& reason) { return reason.shares.values[cell]; });
        map.grid.values[cell] =
            static_cast<double>(2 * (commonest - reasons.begin()) + (flagged.values[cell] < 0.5 ? 2 : 1));
    }
    return map;
}

/// A tick at the top of the panel for each pixel that holds a broadband impulse.
void mark_impulses(Panel& panel, const Table& summary, double beam) {
    std::vector<bool> marked(static_cast<std::size_t>(panel.frame.width) + 1);
    Line ticks{.pen = {impulse_colour, 1}, .marked = false};
    const Interval band = panel.y.range;
    for (Count row = 0; row < summary.rows(); ++row) {
        const double time = cell_in(summary, "time", row);
        const double share = panel.x.share(time);
        if (!(share >= 0 && share <= 1) || (!std::isnan(beam) && cell_in(summary, "beam", row) != beam)) continue;
        auto is_marked = marked[static_cast<std::size_t>(share * panel.frame.width)];
        if (is_marked) continue;
        is_marked = true;
        ticks.curve.x.insert(ticks.curve.x.end(), {time, time, time});
        ticks.curve.y.insert(ticks.curve.y.end(), {band.high, band.high - 0.05 * band.width(), missing});
        ticks.name = "impulse";
    }
    panel.lines.push_back(std::move(ticks));
}

std::string share_note(const Table& summary) {
    const double share = number_in(summary.attributes, "share_flagged");
    return std::isnan(share) ? "" : percent(share) + " of the recording is flagged. ";
}

Figure mask_figure(const ResultReader& reader, const Field& mask, const Table& summary, const Position& at) {
    Panel panel{{figure_left, figure_top, 770, 340}};
    const GridBuilder any = share_with(reader, mask, at, ~Count{0}, panel.frame);
    const Grid flagged = any.means();
    panel.x = scale_of(mask.info.axis("time"), any.x());
    panel.y = scale_of(mask.info.axis("channel"), any.y());
    std::vector<Reason> reasons = reasons_of(mask);
    for (Reason& reason : reasons) {
        reason.shares = share_with(reader, mask, at, reason.bit, panel.frame).means();
        if (extent(reason.shares.values).high > 0) panel.legend.push_back({reason.name, reason.colour});
    }
    panel.map = reason_map(flagged, reasons);
    const int beam = mask.info.find("beam");
    mark_impulses(panel, summary, beam < 0 ? missing : mask.axis(beam).at(at[beam]));
    if (panel.legend.empty() && panel.lines[0].curve.x.empty()) {
        return figure_of("Interference mask",
                         {{.frame = wide_frame(figure_top, 60), .x = panel.x, .placeholder = "nothing is flagged"}});
    }

    Panel by_channel{
        {862, figure_top, 112, 340}, Scale{"Flagged", "%", {0, 100}}.padded(0.04, 0.04), panel.y.unlabelled()};
    Curve shares = flagged.row_means();
    for (double& share : shares.y) share *= 100;
    by_channel.lines = {{{shares.y, shares.x}, {colours::ink, 1}, "", false}};
    std::string note = share_note(summary);
    if (any.x().shrinks() || any.y().shrinks())
        note += "A cell has the colour of its commonest reason, and is pale if under half of it is flagged.";
    return figure_of("Interference mask", {panel, by_channel}, note);
}

}  // namespace

bool is_mask(const Field& field) {
    return field.info.element == Element::int32 && field.size() > 0 && field.info.has("time") &&
           field.info.has("channel") && !reasons_of(field).empty();
}

void add_mask(Contents& contents, const Field& mask, const Table& summary) {
    const auto make = [=](const ResultReader& reader, const Position& at) {
        return mask_figure(reader, mask, summary, at);
    };
    contents.add_choices(mask.group, mask, {mask.info.find("time"), mask.info.find("channel")}, make, {},
                         1 + std::ssize(reasons_of(mask)));
}

void add_flag_shares(Contents& contents, const std::string& group, const Table& summary) {
    if (summary.array("channel_share") == nullptr) return;
    const Field shares = Field::of_table(group, summary, "channel_share");
    const int channel = shares.info.find("channel");
    if (channel < 0 || shares.size() == 0 || shares.axis(channel).length == 1) return;
    const auto make = [shares, channel, note = share_note(summary)](const ResultReader& reader, const Position& at) {
        Panel panel{wide_frame(figure_top, 150), scale_of(shares.axis(channel)).padded(0.01, 0.01),
                    Scale{"Flagged", "%", {0, 100}}.padded(0.04, 0.04)};
        panel.lines = {{shares.curve(reader, at, channel, panel.frame.width)}};
        for (double& share : panel.lines[0].curve.y) share *= 100;
        return figure_of("Interference by channel", {panel}, note);
    };
    contents.add_choices(group, shares, {channel}, make);
}

}  // namespace skymill::report
