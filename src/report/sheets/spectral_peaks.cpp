#include "report/sheets/spectral_peaks.h"

#include <cmath>

#include "report/plot/levels.h"

namespace skymill::report {
namespace {

/// Blocks start short, where red noise is steep, and grow with their distance from the first bin.
constexpr Count shortest_block = 9;
constexpr Count longest_block = 129;
/// The share of pure-noise spectra that may get a label.
constexpr double false_alarms = 1e-3;
/// A peak is the highest within this many bins, and has fallen by half the threshold on both sides by then.
constexpr Count peak_reach = 3;

struct FloorPoint {
    double bin = 0;
    double level = 0;
};

std::vector<FloorPoint> block_medians(std::span<const double> spectrum, bool positive) {
    std::vector<FloorPoint> points;
    for (Count first = 0, length = 0; first < std::ssize(spectrum); first += length) {
        length = std::clamp(first / 3, shortest_block, longest_block) | 1;
        if (first + length * 3 / 2 > std::ssize(spectrum)) length = std::ssize(spectrum) - first;
        const double level = plot::median(spectrum.subspan(first, length));
        if (std::isnan(level) || (positive && level <= 0)) continue;
        points.push_back({static_cast<double>(2 * first + length - 1) / 2, level});
    }
    return points;
}

/// A power law through the two points if the spectrum is positive and steep there, else a straight line.
double floor_at(double bin, const FloorPoint& from, const FloorPoint& to, bool positive) {
    if (from.bin == to.bin) return from.level;
    if (positive && (from.bin < longest_block || bin > to.bin)) {
        const double index = std::log(to.level / from.level) / std::log((to.bin + 1) / (from.bin + 1));
        return from.level * std::pow((bin + 1) / (from.bin + 1), bin < from.bin ? std::min(index, 0.0) : index);
    }
    return from.level + (to.level - from.level) * (bin - from.bin) / (to.bin - from.bin);
}

}  // namespace

std::vector<double> heights_above_floor(std::span<const double> spectrum) {
    const bool positive = plot::extent(spectrum).low >= 0;
    const std::vector<FloorPoint> points = block_medians(spectrum, positive);
    std::vector<double> heights(spectrum.size(), plot::missing);
    if (points.empty()) return heights;
    std::size_t next = std::min<std::size_t>(1, points.size() - 1);
    for (std::size_t i = 0; i < spectrum.size(); ++i) {
        const auto bin = static_cast<double>(i);
        while (next + 1 < points.size() && points[next].bin < bin) ++next;
        const double floor = floor_at(bin, points[next == 0 ? 0 : next - 1], points[next], positive);
        heights[i] = positive ? std::cbrt(static_cast<float>(spectrum[i] / floor)) : spectrum[i] - floor;
    }
    const plot::Spread noise = plot::spread(heights);
    // In a spectrum without noise, whatever differs from the floor by more than rounding stands out.
    const double sigma = std::max(noise.sigma, 1e-6);
    for (double& height : heights) height = (height - noise.middle) / sigma;
    return heights;
}

std::vector<Count> standing_peaks(std::span<const double> heights, Count most) {
    const Count bins = std::ssize(heights);
    const double threshold = std::sqrt(2 * std::log(static_cast<double>(bins + 1) / false_alarms));
    std::vector<Count> peaks;
    for (Count bin = 0; bin < bins; ++bin) {
        if (!(heights[bin] > threshold) || std::isinf(heights[bin])) continue;
        const Range around = overlap({bin - peak_reach, 2 * peak_reach + 1}, {0, bins});
        const plot::Interval before = plot::extent(heights.subspan(around.first, bin - around.first));
        const plot::Interval after = plot::extent(heights.subspan(bin + 1, around.end() - bin - 1));
        const bool highest = heights[bin] > before.high && heights[bin] >= after.high;
        if (highest && heights[bin] - std::max(before.low, after.low) > threshold / 2) peaks.push_back(bin);
    }
    std::ranges::stable_sort(peaks, std::greater{}, [&](Count bin) { return heights[bin]; });
    peaks.resize(std::min(std::ssize(peaks), most));
    return peaks;
}

}  // namespace skymill::report
