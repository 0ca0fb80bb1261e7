#pragma once

#include "report/plot/canvas.h"
#include "report/plot/scale.h"

namespace skymill::plot {

inline constexpr double tick_font_size = 11;

/// A frame with its two scales. One with an empty range has no ticks.
class Axes {
public:
    Axes(const Rect& frame, const Scale& x, const Scale& y);

    const Rect& frame() const { return frame_; }
    /// What lies far outside the frame is brought nearer, to where a canvas can still draw it.
    Point place(double x, double y) const;

    void draw_grid(Canvas& canvas) const;
    /// The frame, ticks, numbers and captions.
    void draw(Canvas& canvas) const;

private:
    Rect frame_;
    Scale x_;
    Scale y_;
    Ticks x_ticks_;
    Ticks y_ticks_;
};

/// The colour map to the right of `frame`. An end is pointed where `values` go beyond it.
void draw_colour_bar(Canvas& canvas, const Rect& frame, const Scale& scale, Interval values);

/// The position in the colour map of a value that is not missing.
std::uint8_t colour_index(const Scale& scale, double value);

}  // namespace skymill::plot
