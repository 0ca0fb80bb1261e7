#pragma once

#include <optional>

#include "report/plot/canvas.h"
#include "report/plot/scale.h"
#include "report/plot/shrink.h"

/// A figure is plain data, in the coordinates of its scales, until `draw` puts it on a canvas.
namespace skymill::plot {

inline constexpr double figure_width = 1000;
/// Panels lie below the title, and leave this room on their left for the numbers and caption of a scale.
inline constexpr double figure_top = 72;
inline constexpr double figure_left = 78;

struct Line {
    Curve curve;
    Pen pen{colours::blue, 1.2};
    std::string name;  ///< For the legend.
    /// Whether its points are marked, where they are few.
    bool marked = true;
};

/// The area between two curves with the same `x`.
struct Band {
    Curve low;
    Curve high;
    Colour colour = colours::blue.faded(0.2);
    std::string name;
};

struct Dot {
    double x = 0;
    double y = 0;
    double radius = 2.5;
    Colour colour = colours::blue;
};

/// A label that points at a place. It is left out if those before it leave no room.
struct Callout {
    double x = 0;
    double y = 0;
    std::vector<std::string> lines;
};

struct Swatch {
    std::string name;
    Colour colour;
};

struct Map {
    Grid grid;
    Scale colours;
    /// If given, the values are positions in this list, and `colours` is not used.
    std::vector<Colour> palette;
};

struct Panel {
    Rect frame;
    Scale x;
    Scale y;
    std::string title;
    std::optional<Map> map;
    /// The meaning of the colours, shown as a bar to the right of the frame, within `colour_bar_room`.
    std::optional<Scale> colour_bar;
    std::vector<Band> bands;
    std::vector<Line> lines;
    std::vector<Dot> dots;
    std::vector<Callout> callouts;
    /// Shown above the frame, with the named lines and bands.
    std::vector<Swatch> legend;
    /// Shown in the middle of a panel that has nothing else.
    std::string placeholder = "no data";

    /// Adds `grid` with a colour bar.
    void show(Grid grid, const Scale& colours);
    /// Adds a dashed line across the panel.
    void mark_x(double value, Colour colour = colours::red);
    void mark_y(double value, Colour colour = colours::red);
    /// Leaves only the first dot in each patch of a few pixels, and puts the first ones on top.
    void thin_out_dots();
};

inline constexpr double colour_bar_room = 84;

struct Fact {
    std::string name;
    std::string value;
};

/// Names and values in two columns, a fact every `fact_height`.
struct FactList {
    Point top_left;
    double width = 0;
    std::vector<Fact> facts;
};

inline constexpr double fact_height = 19;

struct Figure {
    std::string title;
    std::string subtitle;
    double height = 0;
    std::vector<Panel> panels;
    std::vector<FactList> fact_lists;
    /// One line at the foot, on how to read it.
    std::string note;
};

void draw(const Figure& figure, Canvas& canvas);

}  // namespace skymill::plot
