#include <png.h>

#include "made_result.h"
#include "report/plot/image_file.h"
#include "report/plot/inline_svg.h"
#include "report/plot/levels.h"
#include "report/plot/words.h"
#include "support/program.h"

namespace skymill::plot {
namespace {

using Labels = std::vector<std::string>;

/// CIELAB, which the map is not made from.
std::array<double, 3> cielab(Colour colour) {
    const auto linear = [](double code) {
        return code <= 10.3 ? code / 255 / 12.92 : std::pow((code / 255 + 0.055) / 1.055, 2.4);
    };
    const auto curve = [](double t) { return t > 0.008856 ? std::cbrt(t) : 7.787 * t + 16.0 / 116; };
    const double r = linear(colour.red);
    const double g = linear(colour.green);
    const double b = linear(colour.blue);
    const double x = curve((0.4124 * r + 0.3576 * g + 0.1805 * b) / 0.95047);
    const double y = curve(0.2126 * r + 0.7152 * g + 0.0722 * b);
    const double z = curve((0.0193 * r + 0.1192 * g + 0.9505 * b) / 1.08883);
    return {116 * y - 16, 500 * (x - y), 200 * (y - z)};
}

/// A figure as Cairo draws it.
class Picture {
public:
    explicit Picture(const Figure& figure) {
        const std::string file = image_file(figure, ImageFormat::png);
        png_image image{.version = PNG_IMAGE_VERSION};
        REQUIRE(png_image_begin_read_from_memory(&image, file.data(), file.size()) != 0);
        image.format = PNG_FORMAT_RGBA;
        width_ = image.width;
        pixels_.resize(width_ * image.height);
        REQUIRE(png_image_finish_read(&image, nullptr, pixels_.data(), 0, nullptr) != 0);
    }

    Colour at(double x, double y) const {
        const double zoom = static_cast<double>(width_) / figure_width;
        return pixels_[static_cast<Count>(y * zoom) * width_ + static_cast<Count>(x * zoom)];
    }

private:
    Count width_ = 0;
    std::vector<Colour> pixels_;
};

Grid shrunk(const Axis& x, const Axis& y, const std::vector<double>& values, Count columns, Count rows) {
    GridBuilder builder({x, columns}, {y, rows});
    builder.add({0, x.length}, {0, y.length}, values, false);
    return builder.means_and_outliers();
}

}  // namespace

TEST_CASE("ticks are round, and captions carry the unit, a prefix and an offset") {
    const auto ticks = [](const Scale& scale, int most = 5) { return round_ticks(scale.usable(), most); };
    CHECK(ticks({"", "", {-0.31, 0.62}}).labels == Labels{"−0.2", "0.0", "0.2", "0.4", "0.6"});
    CHECK(ticks({"DM", "pc/cm^3", {3, 987}}).caption == "DM (pc/cm³)");
    CHECK(ticks({"Time", "s", {0, 25e-6}}).caption == "Time (µs)");
    CHECK(ticks({"Time", "s", {0, 25e-6}}).labels.back() == "25");
    CHECK(ticks({"Level", "", {0, 9e14}}).caption == "Level (×10¹²)");
    CHECK(ticks({.range = {-0.5, 1.5}, .whole_numbers = true}).labels == Labels{"0", "1"});
    CHECK(ticks({.range = {0.5, 2e7}, .logarithmic = true}, 4).labels == Labels{"10⁰", "10²", "10⁴", "10⁶"});

    const Ticks narrow = ticks({"Frequency", "MHz", {6663.99857, 6663.99999}});
    CHECK(narrow.caption == "Frequency − 6663.998 MHz (kHz)");
    CHECK(narrow.labels == Labels{"1.0", "1.5"});
    CHECK(narrow.major[1] == doctest::Approx(6663.9995).epsilon(1e-12));
}

TEST_CASE("any range gets a few distinct ticks within it") {
    test::Dice dice;
    for (int trial = 0; trial < 3000; ++trial) {
        const double low = std::copysign(std::pow(10.0, 600 * dice() - 300), dice() - 0.3);
        const double width = trial % 50 == 0 ? 0 : std::abs(low) * std::pow(10.0, 24 * dice() - 17);
        const Scale scale = Scale{.range = {low, low + width}, .logarithmic = trial % 3 == 0}.usable();
        Ticks ticks = round_ticks(scale, 3 + trial % 12);
        INFO(scale.range.low, " to ", scale.range.high);
        REQUIRE((!ticks.major.empty() && ticks.major.size() <= 20));
        REQUIRE((scale.share(ticks.major.front()) > -0.01 && scale.share(ticks.major.back()) < 1.01));
        REQUIRE(std::ranges::adjacent_find(ticks.labels) == ticks.labels.end());
    }
}

TEST_CASE("the colour map lightens evenly, changes evenly and is never grey") {
    const std::vector<Colour>& map = colour_map();
    Interval lightening;
    Interval change;
    for (std::size_t i = 8; i < map.size(); ++i) {
        const auto [l0, a0, b0] = cielab(map[i - 8]);
        const auto [l1, a1, b1] = cielab(map[i]);
        const double chroma = std::hypot(a0, b0);
        const double chroma_step = std::hypot(a1, b1) - chroma;
        const double hue_step =
            std::sqrt(std::max(std::pow(std::hypot(a1 - a0, b1 - b0), 2) - chroma_step * chroma_step, 0.0));
        lightening.include(l1 - l0);
        change.include(
            std::hypot(l1 - l0, chroma_step / (1 + 0.045 * chroma), hue_step / (1 + 0.015 * chroma)));  // CIE94
        CHECK(chroma > 20);
    }
    CHECK(lightening.low > 0.5 * lightening.high);
    CHECK(change.low > 0.65 * change.high);
}

TEST_CASE("colour limits follow the bulk, whatever a twentieth of the values do") {
    std::vector<double> values = test::Dice().powers(10000, 100);
    for (std::size_t i = 0; i < values.size(); i += 20) values[i] = i % 40 == 0 ? 1e15 : i % 100 == 20 ? missing : -1e9;
    const Scale scale = colour_scale(values, "");
    CHECK((scale.range.low > 0.5 && scale.range.low < 0.8));
    CHECK((scale.range.high > 1.2 && scale.range.high < 1.7));
    CHECK(colour_scale(std::vector{missing, HUGE_VAL}, "").range.width() > 0);
}

TEST_CASE("a one-bin line and a gap survive the shrinking of 8M bins") {
    const Axis bins{"bin", 1 << 23, "Hz", 0, 0.001};
    std::vector<double> values(bins.length, 1);
    values[5'000'001] = 9;
    values[777] = -3;
    std::fill_n(values.begin() + 2'000'000, 500'000, missing);
    for (const bool logarithmic : {false, true}) {
        Envelope envelope(bins, 900, logarithmic);
        envelope.add(0, std::span(values).first(1234567));
        envelope.add(1234567, std::span(values).subspan(1234567));
        const Curve curve = envelope.curve();
        CHECK(curve.x.size() < 2000);
        CHECK(test::summit(curve) == bins.at(5'000'001));
        CHECK((extent(curve.y).low == -3 && extent(curve.y).high == 9));
        CHECK(std::ranges::any_of(curve.y, [](double y) { return std::isnan(y); }));
        CHECK(std::ranges::is_sorted(curve.x));
    }
}

TEST_CASE("a map keeps a one-channel line that its mean would hide, and averages the noise") {
    const Axis time{"time", 16};
    const Axis channels{"channel", 100'000, "MHz", 1500, -0.001};
    std::vector<double> values = test::Dice().powers(time.length * channels.length);
    std::fill_n(values.begin() + 70'000 * time.length, time.length, 30);
    const Grid grid = shrunk(time, channels, values, 16, 200);
    CHECK(test::summit(grid.row_means()) == doctest::Approx(1430).epsilon(0.5 / 1430));
    CHECK(extent(grid.row_means().y).high == 30);
    CHECK(quantiles(grid.values, {0.98})[0] < 1.2);
}

TEST_CASE("uneven channels lie at their frequencies, and a hole between bands is missing") {
    const Axis channels{.name = "channel", .length = 6, .values = {122, 121, 120, 102, 101, 100}};
    const std::vector<double> values{6, 5, 4, 3, 2, 1};
    const Grid grid = shrunk({"time"}, channels, values, 1, 230);
    CHECK((grid.y.low == 99.5 && grid.y.high == 122.5));
    CHECK((grid.at(0, 5) == 1 && grid.at(0, 25) == 3 && grid.at(0, 205) == 4 && grid.at(0, 229) == 6));
    CHECK(std::isnan(grid.at(0, 110)));

    Envelope envelope(channels, 1);
    envelope.add(0, values);
    CHECK(std::isnan(envelope.curve().y.at(2)));
    CHECK(Cells({.name = "beam", .length = 3, .values = {5, 1, 3}}, 100).by_index());
}

TEST_CASE("Cairo draws a map the right way up, with what is missing in grey") {
    Panel panel{{100, 100, 200, 200}, {"x", "", {0, 2}}, {"y", "", {0, 2}}};
    panel.show({2, 2, {0, 2}, {0, 2}, {0, 1, missing, 1e30}}, {"", "", {0, 1}});
    const Picture picture({.height = 400, .panels = {panel}});
    CHECK(picture.at(150, 250) == colour_map().front());
    CHECK(picture.at(250, 250) == colour_map().back());
    CHECK(picture.at(250, 150) == colour_map().back());
    const auto [lightness, a, b] = cielab(picture.at(150, 150));
    CHECK((lightness > 60 && lightness < 92 && std::hypot(a, b) < 6));
}

TEST_CASE("any bytes can be a title") {
    const std::string bytes("a\xFF\xC0\xAF\xED\xA0\x80\xEF\xBF\xBF\0<b>&\"\x1B\xE2\x82", 19);
    const Figure figure{bytes, std::string(5000, 'x') + "Юпитер", 100};
    CHECK(image_file(figure, ImageFormat::png).starts_with("\x89PNG"));
    CHECK(image_file(figure, ImageFormat::pdf).starts_with("%PDF"));
    CHECK_CONTAINS(image_file(figure, ImageFormat::svg), "</svg>");
    CHECK_CONTAINS(inline_svg(figure), "\uFFFD\\x00&#60;b&#62;&#38;&#34;\\x1b\uFFFD");
    CHECK_CONTAINS(inline_svg(figure), "x…x");
    CHECK_CONTAINS(inline_svg(figure), "xЮпитер<");
}

TEST_CASE("numbers read as people write them") {
    CHECK(period_text(0.163714, 6) == "163.714 ms");
    CHECK(rounded(9.99996) == "10.00");
    CHECK(rounded(-2.5e-9, 2) == "−2.5×10⁻⁹");
    CHECK(fixed(-0.001, 1) == "0.0");
    CHECK(percent(1e-5) == "<0.1%");
    CHECK(unit_text("(m/s^2)^2 Hz^0.5") == "(m/s²)² Hz^0.5");
}

}  // namespace skymill::plot
