#include "report/plot/axes.h"

#include <cmath>

#include "report/plot/words.h"

namespace skymill::plot {
namespace {

constexpr double major_length = 5;
constexpr double minor_length = 2.5;
constexpr double caption_size = 12;
constexpr double widest_label = 56;
constexpr Pen frame_pen{colours::muted, 1};

double widest(const std::vector<std::string>& labels) {
    double width = 0;
    for (const std::string& label : labels) width = std::max(width, text_width(label, tick_font_size));
    return std::min(width, widest_label);
}

Ticks ticks_across(const Scale& scale, double width) {
    const Ticks ticks = round_ticks(scale, static_cast<int>(width / 52));
    const double room = widest(ticks.labels) + 22;
    return room > 52 ? round_ticks(scale, static_cast<int>(width / room)) : ticks;
}

Ticks ticks_up(const Scale& scale, double height) {
    return round_ticks(scale, static_cast<int>(height / (height < 160 ? 24 : 34)));
}

/// A caption that does not fit gets a smaller font first, and is shortened only if that is not enough.
void draw_caption(Canvas& canvas, Point at, const std::string& caption, double room, bool upwards) {
    const double size = std::clamp(room / text_width(caption + " ", 1), 9.0, caption_size);
    canvas.text(at, shortened(caption, size, room), {size, colours::ink, Align::middle, false, upwards});
}

}  // namespace

Axes::Axes(const Rect& frame, const Scale& x, const Scale& y)
    : frame_(frame),
      x_(x.usable()),
      y_(y.usable()),
      x_ticks_(x.range.empty() ? Ticks{} : ticks_across(x_, frame.width)),
      y_ticks_(y.range.empty() ? Ticks{} : ticks_up(y_, frame.height)) {}

Point Axes::place(double x, double y) const {
    return {frame_.x + frame_.width * std::clamp(x_.share(x), -20.0, 20.0),
            frame_.bottom() - frame_.height * std::clamp(y_.share(y), -20.0, 20.0)};
}

void Axes::draw_grid(Canvas& canvas) const {
    std::vector<std::vector<Point>> lines;
    lines.reserve(x_ticks_.major.size() + y_ticks_.major.size());
    for (const double x : x_ticks_.major) lines.push_back({place(x, y_.range.low), place(x, y_.range.high)});
    for (const double y : y_ticks_.major) lines.push_back({place(x_.range.low, y), place(x_.range.high, y)});
    canvas.stroke(lines, {colours::grid, 1});
}

void Axes::draw(Canvas& canvas) const {
    std::vector<std::vector<Point>> marks{frame_.corners()};
    for (const auto& [ticks, length] : {std::pair(&Ticks::major, major_length), {&Ticks::minor, minor_length}}) {
        for (const double x : x_ticks_.*ticks) {
            const Point foot = place(x, y_.range.low);
            marks.push_back({foot, {foot.x, foot.y + length}});
        }
        for (const double y : y_ticks_.*ticks) {
            const Point foot = place(x_.range.low, y);
            marks.push_back({foot, {foot.x - length, foot.y}});
        }
    }
    canvas.stroke(marks, frame_pen);

    const auto label = [](const std::string& text) { return shortened(text, tick_font_size, widest_label); };
    if (x_.labelled) {
        for (std::size_t i = 0; i < x_ticks_.major.size(); ++i) {
            canvas.text({place(x_ticks_.major[i], y_.range.low).x, frame_.bottom() + 18}, label(x_ticks_.labels[i]),
                        {tick_font_size, colours::ink, Align::middle});
        }
        draw_caption(canvas, {frame_.x + frame_.width / 2, frame_.bottom() + 37}, x_ticks_.caption, frame_.width + 50,
                     false);
    }
    if (y_.labelled) {
        for (std::size_t i = 0; i < y_ticks_.major.size(); ++i) {
            canvas.text({frame_.x - 8, place(x_.range.low, y_ticks_.major[i]).y + 4}, label(y_ticks_.labels[i]),
                        {tick_font_size, colours::ink, Align::end});
        }
        const double distance = std::clamp(widest(y_ticks_.labels) + 18, 44.0, 66.0);
        draw_caption(canvas, {frame_.x - distance, frame_.y + frame_.height / 2}, y_ticks_.caption, frame_.height + 50,
                     true);
    }
}

void draw_colour_bar(Canvas& canvas, const Rect& frame, const Scale& scale, Interval values) {
    constexpr double tip = 8;
    const Rect bar{frame.right() + 9, frame.y + tip, 11, frame.height - 2 * tip};
    const std::vector<Colour>& map = colour_map();
    Raster ramp{1, std::ssize(map), {}, map};
    for (Count row = ramp.rows - 1; row >= 0; --row) ramp.cells.push_back(static_cast<std::uint8_t>(row));
    canvas.raster(bar, ramp);
    const double middle = bar.x + bar.width / 2;
    if (values.high > scale.range.high) {
        canvas.fill({{bar.x, bar.y}, {middle, frame.y}, {bar.right(), bar.y}}, map.back());
    }
    if (values.low < scale.range.low) {
        canvas.fill({{bar.x, bar.bottom()}, {middle, frame.bottom()}, {bar.right(), bar.bottom()}}, map.front());
    }
    const Ticks ticks = ticks_up(scale, bar.height);
    std::vector<std::vector<Point>> marks;
    for (std::size_t i = 0; i < ticks.major.size(); ++i) {
        const double y = bar.bottom() - bar.height * scale.share(ticks.major[i]);
        marks.push_back({{bar.right(), y}, {bar.right() + 3, y}});
        canvas.text({bar.right() + 5, y + 4}, ticks.labels[i], {tick_font_size});
    }
    canvas.stroke(marks, frame_pen);
    const double distance = std::min(widest(ticks.labels), 44.0) + 20;
    draw_caption(canvas, {bar.right() + distance, frame.y + frame.height / 2}, ticks.caption, frame.height + 30, true);
}

std::uint8_t colour_index(const Scale& scale, double value) {
    const auto entries = static_cast<double>(colour_map().size());
    return static_cast<std::uint8_t>(std::clamp(scale.share(value) * entries, 0.0, entries - 1));
}

}  // namespace skymill::plot
