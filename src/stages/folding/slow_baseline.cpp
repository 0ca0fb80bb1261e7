#include "stages/folding/slow_baseline.h"

#include <cmath>

#include "core/median.h"

namespace skymill {
namespace {

/// `values` at a fractional index, and beyond its ends as at them.
double interpolated(const std::vector<double>& values, double index) {
    index = std::clamp(index, 0.0, static_cast<double>(values.size() - 1));
    const auto before = static_cast<std::size_t>(index);
    return std::lerp(values[before], values[std::min(before + 1, values.size() - 1)],
                     index - static_cast<double>(before));
}

/// Clips the steps that stand out from those of other turns at the same phase, such as a jump in the receiver's gain.
/// `period` is in steps.
void clip_jumps(std::vector<double>& steps, double period) {
    constexpr double least_turns = 3;
    if (static_cast<double>(steps.size()) < least_turns * period) return;
    const auto phases = static_cast<Count>(period);
    const auto phase_of = [&](std::size_t i) {
        return static_cast<Count>(static_cast<double>(i) / period * static_cast<double>(phases)) % phases;
    };
    std::vector<std::vector<double>> by_phase(phases);
    for (std::size_t i = 0; i < steps.size(); ++i) by_phase[phase_of(i)].push_back(steps[i]);
    std::vector<double> usual(phases);
    for (Count phase = 0; phase < phases; ++phase)
        usual[phase] = by_phase[phase].empty() ? 0 : upper_median(by_phase[phase]);
    // A running median often stands still, so the noise is taken from a mean, which is clipped in its turn.
    double limit = HUGE_VAL;
    for (int turn = 0; turn < 3; ++turn) {
        double total = 0;
        for (std::size_t i = 0; i < steps.size(); ++i)
            total += std::min(std::abs(steps[i] - usual[phase_of(i)]), limit);
        limit = 8 * total / static_cast<double>(steps.size());
    }
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const Count phase = phase_of(i);
        // The edge of a bright pulse falls now in one chunk and now in the next.
        const double edge = std::abs(usual[(phase + phases - 1) % phases]) + std::abs(usual[phase]) +
                            std::abs(usual[(phase + 1) % phases]);
        steps[i] = std::clamp(steps[i], usual[phase] - limit - edge, usual[phase] + limit + edge);
    }
}

}  // namespace

SlowBaseline::SlowBaseline(const FoldLayout& layout, Count beams, Count chunk)
    : layout_(layout),
      chunks_(ceil_div(layout.time.length, chunk)),
      chunk_seconds_(static_cast<double>(chunk) * layout.time.step),
      steps_(beams * layout.subbands() * chunks_) {}

bool SlowBaseline::affects(double period) const {
    // The baseline is a running median of the means of chunks, and each of those holds its share of any faster pulse.
    return period > 3 * chunk_seconds_;
}

void SlowBaseline::add(const float* steps, Range chunks, Range beams) {
    for (Count chunk = chunks.first; chunk < chunks.end(); ++chunk) {
        for (Count beam = beams.first; beam < beams.end(); ++beam, steps += layout_.channels.size()) {
            for (Count subband = 0; subband < layout_.subbands(); ++subband) {
                const Range members = layout_.members(subband);
                float sum = 0;
                for (Count i = members.first; i < members.end(); ++i) sum += steps[layout_.channels[i]];
                steps_[(beam * layout_.subbands() + subband) * chunks_ + chunk] =
                    sum / static_cast<float>(members.count);
            }
        }
    }
}

std::vector<double> SlowBaseline::levels(Count beam, Count subband, double period) const {
    const auto own = std::span(steps_).subspan((beam * layout_.subbands() + subband) * chunks_, chunks_);
    std::vector<double> levels(own.begin(), own.end());
    const double length = std::min(period / chunk_seconds_, static_cast<double>(chunks_));
    clip_jumps(levels, length);
    // Entry i of `areas` is the sum of the levels before chunk i.
    std::vector<double> areas(chunks_ + 1);
    for (Count i = 0; i < chunks_; ++i) {
        if (i > 0) levels[i] += levels[i - 1];
        areas[i + 1] = areas[i] + levels[i];
    }
    for (Count i = 0; i < chunks_; ++i) {
        const double start =
            std::clamp(static_cast<double>(i) + (1 - length) / 2, 0.0, static_cast<double>(chunks_) - length);
        levels[i] -= (interpolated(areas, start + length) - interpolated(areas, start)) / length;
    }
    return levels;
}

void SlowBaseline::restore(FoldCube& cube, const FoldTarget& target, double dispersion_constant) const {
    // The baseline is straight between the centres of chunks, so it is folded at a few phases in each and interpolated.
    const Count nodes = std::min(static_cast<Count>(3 * target.period / chunk_seconds_), cube.bins);
    const double spacing = 1 / static_cast<double>(nodes);
    const double subint_turns = static_cast<double>(layout_.subint_length) * layout_.time.step / target.period;
    std::vector<double> folded(nodes + 1);
    for (Count subband = 0; subband < layout_.subbands(); ++subband) {
        const std::vector<double> own = levels(target.beam, subband, target.period);
        const double delay = layout_.mean_delay(subband, target.dm, dispersion_constant) / target.period;
        for (Count subint = 0; subint < layout_.subints(); ++subint) {
            const double first = static_cast<double>(subint) * subint_turns - delay;
            const double last = std::min(first + subint_turns, cube.turns - delay);
            for (Count node = 0; node <= nodes; ++node) {
                const double phase = static_cast<double>(node) * spacing;
                const Range turns = between(static_cast<Count>(std::ceil(first - spacing - phase)),
                                            static_cast<Count>(std::floor(last + spacing - phase)) + 1);
                folded[node] = 0;
                for (Count turn = turns.first; turn < turns.end(); ++turn) {
                    const double time = (static_cast<double>(turn) + phase + delay) * target.period;
                    folded[node] += interpolated(own, time / chunk_seconds_ - 0.5) / static_cast<double>(turns.count);
                }
            }
            FoldCell* cells = &cube.cells[(subint * layout_.subbands() + subband) * cube.bins];
            for (Count bin = 0; bin < cube.bins; ++bin) {
                const Count place = (2 * bin + 1) * nodes;
                const Count node = place / (2 * cube.bins);
                const double part =
                    static_cast<double>(place - node * 2 * cube.bins) / static_cast<double>(2 * cube.bins);
                cells[bin].sum +=
                    static_cast<float>(folded[node] + part * (folded[node + 1] - folded[node])) * cells[bin].count;
            }
        }
    }
}

}  // namespace skymill
