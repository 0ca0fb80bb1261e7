#include "report/plot/figure.h"

#include <cmath>
#include <set>

#include "report/plot/axes.h"
#include "report/plot/levels.h"
#include "report/plot/words.h"

namespace skymill::plot {
namespace {

constexpr double margin = 16;
constexpr double small_size = 11;

bool is_finite(double value) {
    return std::isfinite(value);
}

bool has_gaps(const Panel& panel) {
    return panel.map && !std::ranges::all_of(panel.map->grid.values, is_finite);
}

bool is_blank(const Panel& panel) {
    const auto has_points = [](const Line& line) {
        return !line.pen.dashed && std::ranges::any_of(line.curve.y, is_finite);
    };
    return panel.dots.empty() && std::ranges::none_of(panel.lines, has_points) &&
           !(panel.map && std::ranges::any_of(panel.map->grid.values, is_finite));
}

void draw_hatching(Canvas& canvas, const Rect& area) {
    constexpr int spacing = 6;
    canvas.fill(area.corners(), colours::missing);
    std::vector<std::vector<Point>> lines;
    for (int offset = 0; offset < area.width + area.height; offset += spacing) {
        lines.push_back({{area.x + offset, area.y}, {area.x + offset - area.height, area.bottom()}});
    }
    canvas.stroke(lines, {colours::muted.faded(0.35), 0.8});
}

void draw_map(Canvas& canvas, const Axes& axes, const Map& map) {
    const Grid& grid = map.grid;
    Raster raster{grid.columns, grid.rows, {}, map.palette.empty() ? colour_map() : map.palette};
    const auto transparent = static_cast<std::uint8_t>(raster.palette.size());
    raster.palette.push_back(colours::none);
    for (Count row = grid.rows - 1; row >= 0; --row) {
        for (const double value : grid.row(row)) {
            raster.cells.push_back(!is_finite(value)     ? transparent
                                   : map.palette.empty() ? colour_index(map.colours, value)
                                                         : static_cast<std::uint8_t>(value));
        }
    }
    const Point from = axes.place(grid.x.low, grid.y.high);
    const Point to = axes.place(grid.x.high, grid.y.low);
    if (to.x > from.x && to.y > from.y) canvas.raster({from.x, from.y, to.x - from.x, to.y - from.y}, raster);
}

/// The stretches of `curve` between its gaps.
std::vector<std::vector<Point>> stretches(const Axes& axes, const Curve& curve) {
    std::vector<std::vector<Point>> found;
    bool after_gap = true;
    for (std::size_t i = 0; i < curve.x.size(); ++i) {
        const bool present = is_finite(curve.x[i]) && is_finite(curve.y[i]);
        if (present && after_gap) found.emplace_back();
        if (present) found.back().push_back(axes.place(curve.x[i], curve.y[i]));
        after_gap = !present;
    }
    return found;
}

void draw_line(Canvas& canvas, const Axes& axes, const Line& line) {
    constexpr std::size_t most_dotted = 48;
    const auto paths = stretches(axes, line.curve);
    canvas.stroke(paths, line.pen);
    const bool dotted = line.marked && line.curve.x.size() <= most_dotted;
    for (const std::vector<Point>& path : paths) {
        if (!dotted && path.size() > 1) continue;
        for (const Point point : path) canvas.disc(point, dotted ? 2.4 : 1.3, line.pen.colour);
    }
}

void draw_band(Canvas& canvas, const Axes& axes, Band band) {
    for (std::size_t i = 0; i < band.low.y.size(); ++i) {
        if (!is_finite(band.low.y[i] + band.high.y[i])) band.low.y[i] = band.high.y[i] = missing;
    }
    auto outlines = stretches(axes, band.low);
    const auto tops = stretches(axes, band.high);
    for (std::size_t i = 0; i < outlines.size(); ++i) {
        outlines[i].insert(outlines[i].end(), tops[i].rbegin(), tops[i].rend());
        canvas.fill(outlines[i], band.colour);
    }
}

Point nearest_in(const Rect& box, Point point) {
    return {std::clamp(point.x, box.x, box.right()), std::clamp(point.y, box.y, box.bottom())};
}

/// The rectangle around the line from `point` to `box`.
Rect leader_area(Point point, const Rect& box) {
    const Point end = nearest_in(box, point);
    return {std::min(point.x, end.x) - 1, std::min(point.y, end.y), std::abs(point.x - end.x) + 2,
            std::abs(point.y - end.y)};
}

/// The nearest place above or beside `point` for a label of that size, within `frame`. It covers none of `marks` or
/// `labels`, and its line crosses one of `labels` only as a last resort.
std::optional<Rect> free_place(Point point, Point size, const Rect& frame, const std::vector<Rect>& marks,
                               const std::vector<Rect>& labels) {
    const auto is_clear = [](const Rect& area, const std::vector<Rect>& others) {
        return std::ranges::none_of(others, [&](const Rect& other) { return area.meets(other); });
    };
    std::optional<Rect> crossing;
    for (const double rise : {9.0, -size.y / 2, 3.0, 9 + size.y, 9 + 2 * size.y}) {
        for (const double shift : {-size.x / 2, 6.0, -size.x - 6, 22.0, -size.x - 22}) {
            const Rect box{point.x + shift, point.y - rise - size.y, size.x, size.y};
            const bool inside =
                box.x >= frame.x && box.right() <= frame.right() && box.y >= frame.y && box.bottom() <= frame.bottom();
            if (!inside || !is_clear(box, marks) || !is_clear(box, labels)) continue;
            if (is_clear(leader_area(point, box), labels)) return box;
            if (!crossing) crossing = box;
        }
    }
    return crossing;
}

void draw_callouts(Canvas& canvas, const Axes& axes, const Panel& panel) {
    constexpr double line_height = 13;
    std::vector<Rect> marks;
    std::vector<Rect> labels;
    for (const Callout& callout : panel.callouts) {
        // In a panel with a line, a label points at the tip of a peak.
        const Point point = axes.place(callout.x, callout.y);
        marks.push_back({point.x - 2, point.y - 2, 4, panel.lines.empty() ? 4 : axes.frame().height});
    }
    for (const Callout& callout : panel.callouts) {
        const Point point = axes.place(callout.x, callout.y);
        Point size{0, line_height * static_cast<double>(callout.lines.size()) + 2};
        for (const std::string& line : callout.lines) size.x = std::max(size.x, text_width(line, small_size) + 4);
        const std::optional<Rect> box = free_place(point, size, axes.frame(), marks, labels);
        if (!box) continue;
        labels.push_back(*box);
        marks.push_back(leader_area(point, *box));
        canvas.line(point, nearest_in(*box, point), {colours::red.faded(0.7), 0.8});
        Point at{box->x + size.x / 2, box->y + small_size};
        for (const std::string& line : callout.lines) {
            canvas.text(at, line,
                        {small_size, at.y < box->y + line_height ? colours::ink : colours::muted, Align::middle});
            at.y += line_height;
        }
    }
}

void draw_legend(Canvas& canvas, const Panel& panel) {
    std::vector<Swatch> entries = panel.legend;
    for (const Line& line : panel.lines) entries.push_back({line.name, line.pen.colour});
    for (const Band& band : panel.bands) entries.push_back({band.name, band.colour});
    std::erase_if(entries, [](const Swatch& entry) { return entry.name.empty(); });
    double right = panel.frame.right();
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
        const std::string name = shortened(entry->name, small_size, 220);
        const double left = right - text_width(name, small_size) - 14;
        canvas.fill(Rect{left, panel.frame.y - 16, 10, 10}.corners(), entry->colour);
        canvas.text({left + 14, panel.frame.y - 7}, name, {small_size});
        right = left - 12;
    }
}

void draw_panel(Canvas& canvas, const Panel& panel) {
    const Rect& frame = panel.frame;
    const Axes axes(frame, panel.x, panel.y);
    canvas.clip(frame);
    if (has_gaps(panel)) draw_hatching(canvas, frame);
    if (panel.map) {
        draw_map(canvas, axes, *panel.map);
    } else {
        axes.draw_grid(canvas);
    }
    for (const Band& band : panel.bands) draw_band(canvas, axes, band);
    for (const Line& line : panel.lines) draw_line(canvas, axes, line);
    for (const Dot& dot : panel.dots) {
        if (is_finite(dot.x + dot.y + dot.radius)) canvas.disc(axes.place(dot.x, dot.y), dot.radius, dot.colour);
    }
    canvas.unclip();
    axes.draw(canvas);
    draw_callouts(canvas, axes, panel);
    draw_legend(canvas, panel);
    canvas.text({frame.x, frame.y - 7}, shortened(panel.title, 12, frame.width), {.bold = true});
    if (is_blank(panel)) {
        canvas.text({frame.x + frame.width / 2, frame.y + frame.height / 2 + 4}, panel.placeholder,
                    {13, colours::muted, Align::middle});
    } else if (panel.colour_bar) {
        draw_colour_bar(canvas, frame, panel.colour_bar->usable(),
                        panel.map ? extent(panel.map->grid.values) : Interval{});
    }
}

void draw_facts(Canvas& canvas, const FactList& list) {
    constexpr double size = 12;
    double indent = 0;
    for (const Fact& fact : list.facts) indent = std::max(indent, text_width(fact.name, size) + 10);
    Point at{list.top_left.x, list.top_left.y + size};
    for (const Fact& fact : list.facts) {
        canvas.text(at, fact.name, {size, colours::muted});
        canvas.text({at.x + indent, at.y}, shortened(fact.value, size, list.width - indent), {size});
        at.y += fact_height;
    }
}

}  // namespace

void Panel::show(Grid grid, const Scale& colours) {
    map = Map{std::move(grid), colours.usable()};
    colour_bar = map->colours;
}

void Panel::mark_x(double value, Colour colour) {
    const Interval range = y.usable().range;
    lines.push_back({{{value, value}, {range.low, range.high}}, {colour, 1, true}, "", false});
}

void Panel::mark_y(double value, Colour colour) {
    const Interval range = x.usable().range;
    lines.push_back({{{range.low, range.high}, {value, value}}, {colour, 1, true}, "", false});
}

void Panel::thin_out_dots() {
    const double patch = dots.size() > 4000 ? 6 : 2;
    const Axes axes(frame, x, y);
    std::set<std::pair<long, long>> taken;
    std::vector<Dot> kept;
    for (const Dot& dot : dots) {
        if (!is_finite(dot.x + dot.y)) continue;
        const Point point = axes.place(dot.x, dot.y);
        if (taken.emplace(std::lround(point.x / patch), std::lround(point.y / patch)).second) kept.push_back(dot);
    }
    dots.assign(kept.rbegin(), kept.rend());
}

void draw(const Figure& figure, Canvas& canvas) {
    constexpr double room = figure_width - 2 * margin;
    canvas.fill(Rect{0, 0, figure_width, figure.height}.corners(), colours::paper);
    canvas.text({margin, 26}, shortened(figure.title, 17, room), {.size = 16, .bold = true});
    canvas.text({margin, 44}, shortened(figure.subtitle, 12, room), {12, colours::muted});
    for (const Panel& panel : figure.panels) draw_panel(canvas, panel);
    for (const FactList& list : figure.fact_lists) draw_facts(canvas, list);
    canvas.text({margin, figure.height - 10}, figure.note, {small_size, colours::muted});
    if (std::ranges::none_of(figure.panels, has_gaps)) return;
    const Rect sample{figure_width - 84, figure.height - 20, 16, 12};
    canvas.clip(sample);
    draw_hatching(canvas, sample);
    canvas.unclip();
    canvas.text({sample.right() + 5, figure.height - 10}, "missing", {small_size, colours::muted});
}

}  // namespace skymill::plot
