#pragma once

#include <string>
#include <vector>

#include "report/plot/colour.h"

namespace skymill::plot {

/// On a canvas, in pixels of a page at its normal size, from the top left.
struct Point {
    double x = 0;
    double y = 0;
};

struct Rect {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;

    double right() const { return x + width; }
    double bottom() const { return y + height; }
    std::vector<Point> corners() const { return {{x, y}, {right(), y}, {right(), bottom()}, {x, bottom()}, {x, y}}; }
    bool meets(const Rect& other) const {
        return x < other.right() && other.x < right() && y < other.bottom() && other.y < bottom();
    }
};

struct Pen {
    Colour colour = colours::ink;
    double width = 1;
    bool dashed = false;
};

enum class Align { start, middle, end };

struct Font {
    double size = 12;
    Colour colour = colours::ink;
    Align align = Align::start;
    bool bold = false;
    bool upwards = false;  ///< Turned to run from bottom to top.
};

/// Cells with sharp edges, the top row first.
struct Raster {
    Count columns = 0;
    Count rows = 0;
    std::vector<std::uint8_t> cells;  ///< Positions in `palette`.
    std::vector<Colour> palette;
};

/// What a figure is drawn on: a file through Cairo, or the page.
class Canvas {
public:
    virtual ~Canvas() = default;

    /// Each of `paths` is a chain of straight lines.
    virtual void stroke(const std::vector<std::vector<Point>>& paths, const Pen& pen) = 0;
    virtual void fill(const std::vector<Point>& polygon, Colour colour) = 0;
    virtual void disc(Point centre, double radius, Colour colour) = 0;
    /// `at` is on the baseline. `words` may be any bytes.
    virtual void text(Point at, const std::string& words, const Font& font) = 0;
    virtual void raster(const Rect& place, const Raster& raster) = 0;
    /// Until `unclip`, nothing is drawn outside `area`. Clips do not nest.
    virtual void clip(const Rect& area) = 0;
    virtual void unclip() = 0;

    void line(Point from, Point to, const Pen& pen) { stroke({{from, to}}, pen); }
};

}  // namespace skymill::plot
