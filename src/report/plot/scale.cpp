#include "report/plot/scale.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/plot/words.h"

namespace skymill::plot {
namespace {

/// Scales are limited to these magnitudes, so that their widths and powers of ten stay finite.
constexpr double largest_drawn = 1e300;
/// If the labels of ticks would need more digits than this, a common offset is moved to the caption.
constexpr int most_label_digits = 6;

int exponent_of(double value) {
    return static_cast<int>(std::floor(std::log10(value) + 1e-9));
}

/// 1, 2 or 5 times a power of ten.
double round_step(double least) {
    const double power = std::pow(10.0, exponent_of(least));
    for (const double factor : {1.0, 2.0, 5.0}) {
        if (factor * power >= least * (1 - 1e-9)) return factor * power;
    }
    return 10 * power;
}

std::vector<double> multiples(double step, Interval range) {
    std::vector<double> values;
    const auto last = std::llround(std::floor(range.high / step + 1e-6));
    for (auto i = std::llround(std::ceil(range.low / step - 1e-6)); i <= last; ++i) {
        values.push_back(static_cast<double>(i) * step);
    }
    return values;
}

/// "µs" for 10^-6 s, where the unit takes prefixes; else "10⁻⁶ K".
std::string scaled_unit(const std::string& unit, int exponent) {
    if (exponent == 0) return unit_text(unit);
    if (unit.empty()) return "×" + power_of_ten(exponent);
    constexpr std::array prefixes{"n", "µ", "m", "", "k", "M", "G"};
    const int prefix = (exponent + (unit == "MHz" ? 6 : unit == "ms" ? -3 : 0)) / 3 + 3;
    if ((unit == "s" || unit == "ms") && prefix >= 0 && prefix <= 3) return prefixes[prefix] + std::string("s");
    if ((unit == "Hz" || unit == "MHz") && prefix >= 2 && prefix <= 6) return prefixes[prefix] + std::string("Hz");
    return power_of_ten(exponent) + " " + unit_text(unit);
}

std::string caption(const Scale& scale, const std::string& offset = "", int exponent = 0) {
    const std::string unit = scaled_unit(scale.unit, exponent);
    if (unit.empty()) return scale.name + offset;
    return fmt::format("{}{}{}({})", scale.name, offset, scale.name.empty() ? "" : " ", unit);
}

Ticks linear_ticks(const Scale& scale, int most) {
    const Interval range = scale.range;
    double step = round_step(range.width() / most);
    if (multiples(step, range).size() < 2) step = round_step(step * 0.4);
    if (multiples(step, range).size() < 2) step = round_step(step * 0.4);
    if (scale.whole_numbers) step = std::max(step, 1.0);
    const int step_exponent = exponent_of(step);
    Ticks ticks{multiples(step, range)};
    const double minor_step = step / (std::lround(step / std::pow(10.0, step_exponent)) == 2 ? 4 : 5);
    if (!scale.whole_numbers || step >= 5)
        ticks.minor = multiples(step == 2 && scale.whole_numbers ? 1 : minor_step, range);

    double offset = 0;
    std::string offset_text;
    if (exponent_of(std::max(-range.low, range.high)) - step_exponent >= most_label_digits) {
        const double unit = std::pow(10.0, exponent_of(range.width()));
        offset = std::floor(range.low / unit) * unit;
    }
    if (offset != 0) {
        const int digits = exponent_of(std::abs(offset)) - exponent_of(range.width()) + 1;
        offset_text = (offset > 0 ? " − " : " + ") + rounded(std::abs(offset), std::max(digits, 1));
        if (!scale.unit.empty()) offset_text += ' ' + unit_text(scale.unit);
    }
    const int size = exponent_of(std::max(offset - range.low, range.high - offset));
    const int exponent = size >= 5 || size < (offset == 0 ? -2 : 0) ? static_cast<int>(std::floor(size / 3.0)) * 3 : 0;
    for (const double value : ticks.major) {
        const bool named = value >= 0 && value < static_cast<double>(scale.names.size());
        ticks.labels.push_back(named ? scale.names[std::lround(value)]
                                     : fixed((value - offset) / std::pow(10.0, exponent), exponent - step_exponent));
    }
    ticks.caption = caption(scale, offset_text, exponent);
    return ticks;
}

Ticks logarithmic_ticks(const Scale& scale, int most) {
    const double decades = std::log10(scale.range.high) - std::log10(scale.range.low);
    const int lowest = exponent_of(scale.range.low);
    const int highest = exponent_of(scale.range.high);
    const bool plain = lowest >= -4 && highest <= 4;
    const bool subdivided = decades < 2 || (plain && 3 * decades <= most);
    const int stride = std::max(static_cast<int>(std::ceil(decades / most)), 1);
    Ticks ticks{.caption = caption(scale)};
    for (int exponent = lowest; exponent <= highest; ++exponent) {
        for (int digit = 1; digit <= (decades < 9 ? 9 : 1); ++digit) {
            const double value = digit * std::pow(10.0, exponent);
            if (value < scale.range.low * (1 - 1e-9) || value > scale.range.high * (1 + 1e-9)) continue;
            const bool is_major =
                digit == 1 ? exponent % stride == 0 : subdivided && (most < 5 ? digit == 3 : digit == 2 || digit == 5);
            (is_major ? ticks.major : ticks.minor).push_back(value);
            if (!is_major) continue;
            const std::string factor = digit == 1 ? "" : std::to_string(digit) + "×";
            ticks.labels.push_back(plain ? fixed(value, -exponent) : factor + power_of_ten(exponent));
        }
    }
    return ticks;
}

}  // namespace

void Interval::include(double value) {
    if (!std::isfinite(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
}

double Scale::share(double value) const {
    if (!logarithmic) return (value - range.low) / range.width();
    if (value <= 0) return -1e3;
    return (std::log(value) - std::log(range.low)) / (std::log(range.high) - std::log(range.low));
}

Scale Scale::usable() const {
    Scale scale = *this;
    if (range.empty()) scale.range = {0, 1};
    auto& [low, high] = scale.range;
    low = std::clamp(low, -largest_drawn, largest_drawn);
    high = std::clamp(high, -largest_drawn, largest_drawn);
    if (const double size = std::max(-low, high); high - low <= std::max(size * 1e-13, 1 / largest_drawn)) {
        const double widening = size * largest_drawn < 1e3 || (whole_numbers && size < 1e9) ? 1 : size / 10;
        scale.range = {low - widening, high + widening};
    }
    scale.logarithmic = logarithmic && low > 0;
    return scale;
}

Scale Scale::padded(double below, double above) const {
    Scale scale = usable();
    const auto [low, high] = scale.range;
    if (scale.logarithmic) {
        scale.range = {low / std::pow(high / low, below), high * std::pow(high / low, above)};
    } else {
        scale.range = {low - below * (high - low), high + above * (high - low)};
    }
    return scale;
}

Scale Scale::unlabelled() const {
    Scale scale = *this;
    scale.labelled = false;
    return scale;
}

Ticks round_ticks(const Scale& scale, int most) {
    const bool has_decade = scale.logarithmic && scale.range.high >= 10 * scale.range.low;
    return (has_decade ? logarithmic_ticks : linear_ticks)(scale, std::max(most, 2));
}

}  // namespace skymill::plot
