// The level and the noise around a pulse. Its S/N is its height over the scatter of boxcars like it nearby, so drifts
// and hum count as noise, and other pulses do not.

#include "stages/bursts/pulse_noise.h"

#include <array>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "core/median.h"
#include "stages/bursts/row_sums.h"

namespace skymill {
namespace {

/// Fewer independent values than this say too little about their scatter.
constexpr double least_values = 12;

struct Scatter {
    double centre = 0;
    double scale = 0;
};

/// The mean and standard deviation, clipped at 3 sigma. The clipping starts from the lower quartile and the median,
/// which pulses hardly move. There must be a value.
Scatter scatter_of(std::vector<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    const auto quarter = values.begin() + std::ssize(values) / 4;
    std::nth_element(values.begin(), quarter, middle);
    Scatter scatter{*middle, (*middle - *quarter) / 0.6745};
    for (int turn = 0; turn < 4; ++turn) {
        double count = 0;
        double sum = 0;
        double squares = 0;
        for (const double value : values) {
            const double offset = value - scatter.centre;
            // Samples of few bits may have equal quartiles, and are then not clipped at first.
            if (scatter.scale > 0 && std::abs(offset) > 3 * scatter.scale) continue;
            ++count;
            sum += offset;
            squares += offset * offset;
        }
        const double variance = squares / count - std::pow(sum / count, 2);
        if (!(variance > 0)) break;
        // A Gaussian that is clipped at 3 sigma keeps 0.9866 of its standard deviation.
        scatter = {scatter.centre + sum / count, std::sqrt(variance) / 0.9866};
    }
    return scatter;
}

/// The noise to use, given the one that is `expected` and one that was measured on `count` independent values. That has
/// a relative error of about 0.8 / sqrt(count). A difference of under 2 such errors is ignored, so that white noise
/// loses no sensitivity, and one of over 3.5 counts in full. A measured scale gives Student's distribution in place of
/// a Gaussian, and the term 14 / count raises it by what that asks for at the usual threshold of 7.
double believed_noise(double expected, double measured, double count) {
    const double significance = std::abs(measured / expected - 1) * std::sqrt(count) / 0.8;
    const double raised = measured * (1 + 14 / count);
    const double trusted = measured < expected ? std::min(raised, expected) : raised;
    return std::lerp(expected, trusted, std::clamp((significance - 2) / 1.5, 0.0, 1.0));
}

/// What the boxcars of one width show, away from the pulse.
struct Survey {
    double count = 0;
    double level = 0;
    double scale = 0;
};

/// The three widths on each side of a boxcar, beyond a gap that holds the wings of a Gaussian pulse.
std::array<PixelSum, 2> flanks_beside(const PulseProfile& profile, Range boxcar) {
    const Count gap = (boxcar.count + 1) / 2;
    const Count length = 3 * boxcar.count;
    return {profile.over({boxcar.first - gap - length, length}), profile.over({boxcar.end() + gap, length})};
}

PixelSum flanks_of(const PulseProfile& profile, Range boxcar) {
    const auto [before, after] = flanks_beside(profile, boxcar);
    return before + after;
}

/// Where both flanks are 3 sigma above the level of the whole profile, as after a step, the lower one sets the level.
Background on_pedestal(const PulseProfile& profile, Range boxcar, Background background) {
    const auto [before, after] = flanks_beside(profile, boxcar);
    if (std::min(background.snr(before), background.snr(after)) > 3)
        background.level = std::min(before.sum / before.weight, after.sum / after.weight);
    return background;
}

/// With `above_flanks`, each boxcar has the level of its own flanks taken off.
Survey survey(const PulseProfile& profile, Range pulse, Count width, bool above_flanks) {
    const Count margin = pulse.count * (above_flanks ? 4 : 1);
    const Range spared{pulse.first - margin, pulse.count + 2 * margin};
    const double least_weight =
        0.3 * profile.over(pulse).weight * static_cast<double>(width) / static_cast<double>(pulse.count);
    const Count stride = std::max<Count>(width / 2, 1);
    std::vector<double> values;
    double roots = 0;
    for (Range box{profile.pixels().first, width}; box.end() <= profile.pixels().end(); box.first += stride) {
        const PixelSum own = profile.over(box);
        const PixelSum flanks = above_flanks ? flanks_of(profile, box) : PixelSum{0, HUGE_VAL};
        if (own.weight <= least_weight || flanks.weight < 2 * own.weight || !overlap(box, spared).empty()) continue;
        values.push_back(own.snr(flanks.sum / flanks.weight));
        roots += std::sqrt(own.weight);
    }
    if (values.empty()) return {};
    const auto count = static_cast<double>(values.size());
    const Scatter scatter = scatter_of(std::move(values));
    // Boxcars that overlap by half are worth a third more than those that only touch.
    const double independent = count * std::min(1.33 * static_cast<double>(stride) / static_cast<double>(width), 1.0);
    return {independent, scatter.centre * count / roots, scatter.scale};
}

}  // namespace

void standardise(Waterfall& waterfall) {
    for (Count index = 0; index < waterfall.sub_bands; ++index) {
        const std::span<float> sums = waterfall.sums(index);
        const std::span<float> weights = waterfall.weights(index);
        const double most = std::ranges::max(weights);
        std::vector<double> means;
        for (Count i = 0; i < waterfall.pixels; ++i) {
            if (weights[i] > most / 2) means.push_back(double{sums[i]} / weights[i]);
        }
        const Scatter scatter = means.empty() ? Scatter{} : scatter_of(std::move(means));
        const double scale = scatter.scale * std::sqrt(most);
        for (Count i = 0; i < waterfall.pixels; ++i) {
            sums[i] = scale > 0 ? static_cast<float>((sums[i] - scatter.centre * weights[i]) / scale) : 0;
            if (scale == 0) weights[i] = 0;
        }
    }
}

void restore_quiet_sub_bands(Waterfall& waterfall) {
    // A sub-band that is all but constant, with a count now and then, is quiet for another reason. Its mean deviation
    // is a small share of its standard one, where that of a Gaussian is 0.8.
    constexpr double least_share = 0.72;
    constexpr double least_variance = 0.003;
    for (Count index = 0; index < waterfall.sub_bands; ++index) {
        const std::span<float> sums = waterfall.sums(index);
        const std::span<float> weights = waterfall.weights(index);
        const auto [sum, weight, squares, count] = sums_along<4>(waterfall.pixels, [sums, weights](Count i) {
            const float present = weights[i] > 0 ? 1 : 0;
            return std::array{sums[i], weights[i], sums[i] * sums[i] / (weights[i] + FLT_MIN), present};
        });
        const double level = double{sum} / weight;
        const double variance = (squares - level * sum) / (count - 1);
        if (!(variance > least_variance && variance < 1 - 4 * std::sqrt(2 / count))) continue;
        double deviations = 0;
        for (Count i = 0; i < waterfall.pixels; ++i) deviations += std::abs(PixelSum{sums[i], weights[i]}.snr(level));
        if (deviations < least_share * count * std::sqrt(variance)) continue;
        for (Count i = 0; i < waterfall.pixels; ++i) {
            sums[i] = static_cast<float>((sums[i] - level * weights[i]) / variance);
            weights[i] /= static_cast<float>(variance);
        }
    }
}

void weigh_sub_bands(Waterfall& waterfall, Count width) {
    // Squares are cut off at 4 sigma, so that a few pulses do not count against their own sub-bands.
    constexpr float largest_square = 16;
    if (waterfall.sub_bands < 4) return;
    std::vector<double> variances;
    std::vector<double> counts;
    for (Count index = 0; index < waterfall.sub_bands; ++index) {
        const float* sums = waterfall.sums(index).data();
        const float* weights = waterfall.weights(index).data();
        double squares = 0;
        double count = 0;
        for (Count first = 0; first + width <= waterfall.pixels; first += width) {
            const float weight = std::accumulate(weights + first, weights + first + width, 0.0F);
            if (weight == 0) continue;
            const float sum = std::accumulate(sums + first, sums + first + width, 0.0F);
            squares += std::min(sum * sum / weight, largest_square);
            ++count;
        }
        variances.push_back(count > 0 ? squares / count : 0);
        counts.push_back(count);
    }
    const double usual = std::max(upper_median(variances), 1.0);
    for (Count index = 0; index < waterfall.sub_bands; ++index) {
        // The variance must be 4 of its own errors too high, even without the two largest squares.
        const double excess = variances[index] / usual;
        if (!(excess > 1 + 4 * std::sqrt(2 / counts[index]) + 2 * largest_square / counts[index])) continue;
        for (float& sum : waterfall.sums(index)) sum /= static_cast<float>(excess);
        for (float& weight : waterfall.weights(index)) weight /= static_cast<float>(excess);
    }
}

Background background_of(const PulseProfile& profile, Range boxcar, bool normalized) {
    const Survey pixels = survey(profile, boxcar, 1, false);
    if (pixels.count < least_values) return {.most_noise = HUGE_VAL};
    // The zero-DM filter lowers the noise at low DMs, down to nothing, but what it leaves there is no better known.
    const double measured = std::max(pixels.scale, normalized ? 0.5 : 1e-3);
    const double white = normalized ? believed_noise(1, measured, pixels.count) : measured * (1 + 14 / pixels.count);
    if (boxcar.count == 1) return on_pedestal(profile, boxcar, {pixels.level, white});

    const Survey boxcars = survey(profile, boxcar, boxcar.count, false);
    if (boxcars.count < least_values) {
        // The excess of a quarter of the width is carried on as that of a drift would grow.
        const Survey narrower = survey(profile, boxcar, std::max<Count>(boxcar.count / 4, 1), false);
        const double noise =
            narrower.count < least_values ? white : believed_noise(white, narrower.scale, narrower.count);
        const double grown = std::sqrt(white * white + 4 * std::max(noise * noise - white * white, 0.0));
        return {pixels.level, grown, std::max(boxcars.scale, grown) * (1 + 14 / boxcars.count)};
    }
    const Background steady = on_pedestal(
        profile, boxcar, {boxcars.level, believed_noise(white, std::max(boxcars.scale, white), boxcars.count)});

    // Under a drift, a level from the boxcar's own flanks does better, although it brings their noise along.
    const PixelSum flanks = flanks_of(profile, boxcar);
    const double weight = profile.over(boxcar).weight;
    const double flank_noise = white * std::sqrt(1 + weight / flanks.weight);
    if (!(steady.noise > flank_noise) || flanks.weight < 4 * weight) return steady;
    const Survey local = survey(profile, boxcar, boxcar.count, true);
    if (local.count < least_values) return steady;
    const double noise = believed_noise(flank_noise, std::max(local.scale, flank_noise), local.count);
    return noise < steady.noise ? Background{flanks.sum / flanks.weight, noise} : steady;
}

}  // namespace skymill
