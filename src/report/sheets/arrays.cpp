#include "report/sheets/arrays.h"

#include "report/plot/levels.h"
#include "report/plot/words.h"
#include "report/sheets/band.h"

namespace skymill::report {
namespace {

using namespace plot;

constexpr Count least_mapped_beams = 4;
constexpr Count most_panels = 12;

/// The frame of the `index`th of `count` panels, in one column or two.
Rect tiled_frame(Count index, Count count, bool colour_bar) {
    if (count == 1) return wide_frame(figure_top, colour_bar ? 400 : 300, colour_bar);
    constexpr double height = 150;
    constexpr double column_width = figure_width / 2 - 4;
    const Count row = index / 2;
    return {figure_left + static_cast<double>(index % 2) * column_width,
            figure_top + 6 + static_cast<double>(row) * (height + 36),
            column_width - figure_left - (colour_bar ? colour_bar_room - 8 : 20), height};
}

/// Several panels are told apart by their titles, and only the lowest has numbers on its x axis.
void label_tiles(std::vector<Panel>& panels, const std::vector<Field>& fields) {
    for (std::size_t i = 0; i < panels.size() && panels.size() > 1; ++i) {
        Panel& panel = panels[i];
        panel.title = fields[i].quantity();
        (panel.colour_bar ? *panel.colour_bar : panel.y).name.clear();
        panel.x.labelled = i + 2 >= panels.size();
    }
}

/// `overlaid` is the axis with a line for each entry, or -1.
Panel line_panel(const ResultReader& reader, const Field& field, Position at, int along, int overlaid,
                 const Rect& frame) {
    Panel panel{frame, scale_of(field.axis(along))};
    std::vector<double> all;
    for (Count i = 0; i < (overlaid < 0 ? 1 : field.axis(overlaid).length); ++i) {
        std::string name;
        if (overlaid >= 0) {
            at[overlaid] = i;
            name = choice({.info = {.axes = {field.axis(overlaid)}}}, {}, i).name;
        }
        panel.lines.push_back({field.curve(reader, at, along, frame.width), {series_colour(i), 1.1}, name});
        std::ranges::copy(panel.lines.back().curve.y, std::back_inserter(all));
    }
    panel.x = panel.x.padded(0.01, 0.01);
    panel.y = line_scale(all, field.quantity(), field.info.unit);
    return panel;
}

void add_lines(Contents& contents, const std::string& topic, const std::vector<Field>& fields, int along) {
    const Field& first = fields[0];
    const int pol = first.info.find("pol");
    // The two hands of polarisation can share a scale, but Stokes parameters and cross terms cannot.
    const bool overlays = pol >= 0 && pol != along && first.axis(pol).length == 2;
    const auto make = [=](const ResultReader& reader, const Position& at) {
        std::vector<Panel> panels;
        for (const Field& field : fields) {
            const Rect frame = tiled_frame(std::ssize(panels), std::ssize(fields), false);
            panels.push_back(line_panel(reader, field, at, along, overlays ? pol : -1, frame));
        }
        label_tiles(panels, fields);
        const bool shrunk = static_cast<double>(fields[0].axis(along).length) > 2 * panels[0].frame.width;
        return figure_of(topic, std::move(panels),
                         shrunk ? "The line joins the least and the greatest value at each pixel." : "");
    };
    contents.add_choices(topic, first, overlays ? std::vector{along, pol} : std::vector{along}, make, {},
                         std::ssize(fields));
}

void add_maps(Contents& contents, const std::string& topic, const std::vector<Field>& fields, int x, int y) {
    const auto make = [=](const ResultReader& reader, const Position& at) {
        std::vector<Panel> panels;
        panels.reserve(fields.size());
        bool shrunk = false;
        for (const Field& field : fields) {
            const Rect frame = tiled_frame(std::ssize(panels), std::ssize(fields), true);
            panels.push_back(map_panel(reader, field, at, x, y, frame, shrunk));
        }
        label_tiles(panels, fields);
        return figure_of(topic, std::move(panels), shrinking_note(shrunk));
    };
    contents.add_choices(topic, fields[0], {x, y}, make, {}, std::ssize(fields));
}

/// The two longest axes other than beam and polarisation. The first of them is drawn horizontally.
std::vector<int> axes_to_show(const Field& field) {
    std::vector<int> places = field.long_axes();
    const auto is_choice = [&](int place) {
        return field.axis(place).name == "beam" || field.axis(place).name == "pol";
    };
    const bool is_small_array = field.in_table && places.size() <= 2 && !field.info.has("pol");
    if (!is_small_array && !std::ranges::all_of(places, is_choice)) std::erase_if(places, is_choice);
    std::ranges::stable_sort(places, std::greater{}, [&](int place) { return field.axis(place).length; });
    places.resize(std::min<std::size_t>(places.size(), 2));
    const auto claim_to_lie_across = [&](int place) {
        const std::string& name = field.axis(place).name;
        return name == "time" || name == "day" ? 2 : name == "bin" ? 1 : name == "channel" || name == "dm" ? -1 : 0;
    };
    std::ranges::stable_sort(places, std::greater{}, claim_to_lie_across);
    return places;
}

void add_numbers(Contents& contents, const ResultReader& reader, const std::vector<Field>& fields) {
    for (const Field& field : fields) {
        const std::string name = field.name == "data" && !is_complex(field.info.element)
                                     ? field.group
                                     : field.group + " " + field.quantity();
        if (field.size() == 0) {
            contents.numbers.push_back({name, "empty"});
            continue;
        }
        const double value = field.read(reader, Box(field.info.axes.size(), {0, 1}))[0];
        contents.numbers.push_back({name, plot::rounded(value, 7) + " " + plot::unit_text(field.info.unit)});
    }
}

void add_alike(Contents& contents, const std::string& topic, const std::vector<Field>& fields) {
    const Field& first = fields[0];
    const std::vector<int> shown = axes_to_show(first);
    if (shown.size() == 1) {
        add_lines(contents, topic, fields, shown[0]);
        const int beam = first.info.find("beam");
        if (beam < 0 || beam == shown[0] || first.axis(beam).length < least_mapped_beams) return;
        add_maps(contents, topic + " of all beams", fields, shown[0], beam);
    } else if (first.name == "data" && first.axis(shown.at(0)).name == "time" &&
               first.axis(shown[1]).name == "channel") {
        add_waterfall(contents, first);
    } else {
        add_maps(contents, topic, fields, shown.at(0), shown[1]);
    }
}

}  // namespace

Panel map_panel(const ResultReader& reader, const Field& field, const Position& at, int x, int y, const Rect& frame,
                bool& shrunk) {
    const GridBuilder builder =
        field.grid(reader, at, x, y, static_cast<Count>(frame.width), static_cast<Count>(frame.height));
    shrunk = shrunk || builder.x().shrinks() || builder.y().shrinks();
    Panel panel{frame, scale_of(field.axis(x), builder.x()), scale_of(field.axis(y), builder.y())};
    Grid grid = builder.means_and_outliers();
    const Scale colours = colour_scale(grid.values, field.quantity(), field.info.unit);
    panel.show(std::move(grid), colours);
    return panel;
}

std::string shrinking_note(bool shrunk) {
    return shrunk ? "A cell shows the mean of its values, or their extreme where that stands far out." : "";
}

void add_arrays(Contents& contents, const ResultReader& reader, std::vector<Field> fields) {
    for (bool is_first = true; !fields.empty(); is_first = false) {
        const std::string shape = describe_shape(fields[0].info.axes);
        const auto others = std::stable_partition(
            fields.begin(), fields.end(), [&](const Field& field) { return describe_shape(field.info.axes) == shape; });
        const auto end = std::min(others, fields.begin() + std::min(most_panels, std::ssize(fields)));
        const std::vector<Field> alike(fields.begin(), end);
        fields.erase(fields.begin(), end);
        if (alike[0].size() <= 1) {
            add_numbers(contents, reader, alike);
            continue;
        }
        add_alike(contents, is_first ? alike[0].group : alike[0].group + " from " + alike[0].name, alike);
        add_bandpass(contents, alike);
    }
}

}  // namespace skymill::report
