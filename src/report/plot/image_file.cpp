#include "report/plot/image_file.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <cairo.h>

#include <cmath>
#include <memory>
#include <numbers>

#include "core/error.h"
#include "report/plot/words.h"

namespace skymill::plot {
namespace {

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

constexpr double png_zoom = 1.5;
constexpr double points_per_pixel = 0.75;

void check(cairo_status_t status) {
    if (status != CAIRO_STATUS_SUCCESS) fail("cannot draw the figure: {}", cairo_status_to_string(status));
}

cairo_status_t append_bytes(void* file, const unsigned char* bytes, unsigned count) {
    static_cast<std::string*>(file)->append(reinterpret_cast<const char*>(bytes), count);
    return CAIRO_STATUS_SUCCESS;
}

std::uint32_t premultiplied(Colour colour) {
    const auto scaled = [&](std::uint32_t channel) { return channel * colour.opacity / 255; };
    return scaled(255) << 24 | scaled(colour.red) << 16 | scaled(colour.green) << 8 | scaled(colour.blue);
}

/// The image as a Cairo surface, with each cell repeated `across` by `down` times.
Surface raster_surface(const Raster& raster, Count across, Count down) {
    const Count width = raster.columns * across;
    const Count height = raster.rows * down;
    Surface surface(cairo_image_surface_create(CAIRO_FORMAT_ARGB32, static_cast<int>(width), static_cast<int>(height)),
                    cairo_surface_destroy);
    check(cairo_surface_status(surface.get()));
    unsigned char* const data = cairo_image_surface_get_data(surface.get());
    for (Count y = 0; y < height; ++y) {
        auto* const pixels = reinterpret_cast<std::uint32_t*>(data + y * cairo_image_surface_get_stride(surface.get()));
        for (Count x = 0; x < width; ++x) {
            pixels[x] = premultiplied(raster.palette[raster.cells[y / down * raster.columns + x / across]]);
        }
    }
    cairo_surface_mark_dirty(surface.get());
    return surface;
}

class CairoCanvas final : public Canvas {
public:
    CairoCanvas(cairo_surface_t* surface, ImageFormat format)
        : owner_(cairo_create(surface), cairo_destroy), cairo_(owner_.get()), format_(format) {
        const double zoom = format == ImageFormat::png ? png_zoom : points_per_pixel;
        cairo_scale(cairo_, zoom, zoom);
        cairo_set_line_join(cairo_, CAIRO_LINE_JOIN_BEVEL);
        const std::unique_ptr<cairo_font_options_t, decltype(&cairo_font_options_destroy)> options(
            cairo_font_options_create(), cairo_font_options_destroy);
        cairo_font_options_set_antialias(options.get(), CAIRO_ANTIALIAS_GRAY);
        cairo_font_options_set_hint_metrics(options.get(), CAIRO_HINT_METRICS_OFF);
        cairo_set_font_options(cairo_, options.get());
    }

    cairo_status_t status() const { return cairo_status(cairo_); }

    void stroke(const std::vector<std::vector<Point>>& paths, const Pen& pen) override {
        constexpr double dash = 4;
        for (const std::vector<Point>& path : paths) trace(path);
        use(pen.colour);
        cairo_set_line_width(cairo_, pen.width);
        cairo_set_dash(cairo_, &dash, pen.dashed ? 1 : 0, 0);
        cairo_stroke(cairo_);
    }

    void fill(const std::vector<Point>& polygon, Colour colour) override {
        trace(polygon);
        use(colour);
        cairo_fill(cairo_);
    }

    void disc(Point centre, double radius, Colour colour) override {
        cairo_arc(cairo_, centre.x, centre.y, radius, 0, 2 * std::numbers::pi);
        use(colour);
        cairo_fill(cairo_);
    }

    void text(Point at, const std::string& words, const Font& font) override {
        const std::string shown = legible(words);
        cairo_save(cairo_);
        cairo_select_font_face(cairo_, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
                               font.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
        cairo_set_font_size(cairo_, font.size);
        cairo_translate(cairo_, at.x, at.y);
        if (font.upwards) cairo_rotate(cairo_, -std::numbers::pi / 2);
        cairo_text_extents_t extents{};
        cairo_text_extents(cairo_, shown.c_str(), &extents);
        cairo_move_to(cairo_, -extents.x_advance * static_cast<int>(font.align) / 2, 0);
        use(font.colour);
        cairo_show_text(cairo_, shown.c_str());
        cairo_new_path(cairo_);
        cairo_restore(cairo_);
    }

    void raster(const Rect& place, const Raster& raster) override {
        // Cairo's SVG cannot ask a viewer for sharp edges, so there the cells are enlarged beforehand.
        const auto repeats = [&](double size, Count cells) {
            return format_ == ImageFormat::svg ? ceil_div(static_cast<Count>(2 * size) + 1, cells) : 1;
        };
        const Count across = repeats(place.width, raster.columns);
        const Count down = repeats(place.height, raster.rows);
        const Surface cells = raster_surface(raster, across, down);
        cairo_save(cairo_);
        cairo_translate(cairo_, place.x, place.y);
        cairo_scale(cairo_, place.width / static_cast<double>(raster.columns * across),
                    place.height / static_cast<double>(raster.rows * down));
        cairo_set_source_surface(cairo_, cells.get(), 0, 0);
        cairo_pattern_set_filter(cairo_get_source(cairo_), CAIRO_FILTER_NEAREST);
        cairo_paint(cairo_);
        cairo_restore(cairo_);
    }

    void clip(const Rect& area) override {
        cairo_rectangle(cairo_, area.x, area.y, area.width, area.height);
        cairo_clip(cairo_);
    }

    void unclip() override { cairo_reset_clip(cairo_); }

private:
    void use(Colour colour) {
        cairo_set_source_rgba(cairo_, colour.red / 255.0, colour.green / 255.0, colour.blue / 255.0,
                              colour.opacity / 255.0);
    }

    void trace(const std::vector<Point>& path) {
        cairo_new_sub_path(cairo_);
        for (const Point point : path) cairo_line_to(cairo_, point.x, point.y);
    }

    std::unique_ptr<cairo_t, decltype(&cairo_destroy)> owner_;
    cairo_t* cairo_;
    ImageFormat format_;
};

cairo_surface_t* new_surface(double height, ImageFormat format, std::string& file) {
    if (format == ImageFormat::png) {
        return cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(figure_width * png_zoom),
                                          static_cast<int>(height * png_zoom));
    }
    const auto create =
        format == ImageFormat::svg ? cairo_svg_surface_create_for_stream : cairo_pdf_surface_create_for_stream;
    return create(append_bytes, &file, figure_width * points_per_pixel, height * points_per_pixel);
}

}  // namespace

std::string image_file(const Figure& figure, ImageFormat format) {
    std::string file;
    const Surface surface(new_surface(figure.height, format, file), cairo_surface_destroy);
    CairoCanvas canvas(surface.get(), format);
    draw(figure, canvas);
    check(canvas.status());
    if (format == ImageFormat::png) check(cairo_surface_write_to_png_stream(surface.get(), append_bytes, &file));
    cairo_surface_finish(surface.get());
    check(cairo_surface_status(surface.get()));
    return file;
}

}  // namespace skymill::plot
