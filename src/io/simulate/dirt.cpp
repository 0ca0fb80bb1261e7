#include "io/simulate/dirt.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "io/simulate/gaussian.h"
#include "io/simulate/pulse_train.h"

namespace skymill {
namespace {

/// The logarithm of the strength runs straight between random values at every eighth of the band, so that some parts
/// get ten times as much as others.
std::vector<float> uneven_strengths(const Simulation& simulation, Count index) {
    constexpr Count parts = 8;
    std::vector<float> knots(parts + 1);
    fill_gaussian(knots, simulation.seed, uneven_spectrum_purpose, index);
    std::vector<float> strengths(simulation.channels);
    for (Count channel = 0; channel < simulation.channels; ++channel) {
        const Count part = channel * parts / simulation.channels;
        const auto within = static_cast<float>(channel * parts % simulation.channels);
        strengths[channel] =
            std::exp(std::lerp(knots[part], knots[part + 1], within / static_cast<float>(simulation.channels)));
    }
    const double squares = std::inner_product(strengths.begin(), strengths.end(), strengths.begin(), 0.0);
    const double scale = simulation.uneven[index].level / std::sqrt(squares / static_cast<double>(simulation.channels));
    for (float& strength : strengths) strength *= static_cast<float>(scale);
    return strengths;
}

}  // namespace

struct Dirt::Block {
    const Simulation& simulation;
    Range rows;
    std::span<float> values;

    /// Calls `visit` with the channels of one row, for each beam that `beam` stands for.
    template <typename Visit>
    void for_spectra(Count row, Count beam, Visit visit) const {
        const Range beams = beams_of(simulation, beam);
        for (Count own = beams.first; own < beams.end(); ++own) {
            const Count spectrum = (row - rows.first) * simulation.beams + own;
            visit(values.subspan(spectrum * simulation.channels, simulation.channels));
        }
    }

    void raise(Count row, Count beam, Range channels, double by) const {
        for_spectra(row, beam, [channels, height = static_cast<float>(by)](std::span<float> spectrum) {
            for (float& value : spectrum.subspan(channels.first, channels.count)) value += height;
        });
    }
};

Dirt::Dirt(const Simulation& simulation, float no_power) : simulation_(simulation), no_power_(no_power) {
    for (Count i = 0; i < std::ssize(simulation.uneven); ++i) strengths_.push_back(uneven_strengths(simulation, i));
}

void Dirt::add_to(Range rows, std::span<float> values) const {
    const Block block{simulation_, rows, values};
    for (Count i = 0; i < std::ssize(simulation_.narrowband); ++i) add_narrowband(block, i);
    for (const auto& transmitter : simulation_.transmitters) add_transmitter(block, transmitter);
    for (Count i = 0; i < std::ssize(simulation_.uneven); ++i) add_uneven(block, i);
    for (const auto& mains : simulation_.mains) add_mains(block, mains);
    if (!simulation_.gain_steps.empty()) apply_gains(block);
    for (Count i = 0; i < std::ssize(simulation_.dropped); ++i) drop_packets(block, i);
}

Range Dirt::rows_during(double start, double duration) const {
    return between(std::llround(start / simulation_.tsamp), std::llround((start + duration) / simulation_.tsamp));
}

void Dirt::add_narrowband(const Block& block, Count index) const {
    const Simulation::Narrowband& band = simulation_.narrowband[index];
    const Range active = overlap(block.rows, rows_during(band.start, band.duration));
    std::vector<float> noise(band.channels);
    for (Count row = active.first; row < active.end(); ++row) {
        fill_gaussian(noise, simulation_.seed, narrowband_purpose + index, row);
        block.for_spectra(row, band.beam, [&](std::span<float> spectrum) {
            for (Count i = 0; i < band.channels; ++i)
                spectrum[band.channel + i] += static_cast<float>(band.level) * (1 + noise[i]);
        });
    }
}

void Dirt::add_transmitter(const Block& block, const Simulation::Transmitter& transmitter) const {
    const Range whole = rows_during(transmitter.start, transmitter.duration);
    const Range active = overlap(block.rows, whole);
    const double period = transmitter.period / simulation_.tsamp;
    // The samples for which it has been on by the start of `row`.
    const auto on_before = [&](Count row) {
        const auto since = static_cast<double>(row - whole.first);
        if (period == 0) return since;
        const double turns = std::floor(since / period);
        return period * (turns * transmitter.duty + std::min(since / period - turns, transmitter.duty));
    };
    for (Count row = active.first; row < active.end(); ++row) {
        const double share = on_before(row + 1) - on_before(row);
        if (share > 0)
            block.raise(row, transmitter.beam, {transmitter.channel, transmitter.channels}, transmitter.level * share);
    }
}

void Dirt::add_uneven(const Block& block, Count index) const {
    const Simulation::Uneven& uneven = simulation_.uneven[index];
    const std::vector<float>& strengths = strengths_[index];
    for (Count row = block.rows.first; row < block.rows.end(); ++row) {
        const auto step = static_cast<Count>((static_cast<double>(row) + 0.5) * simulation_.tsamp / uneven.timescale);
        const float height = gaussian_number(simulation_.seed, uneven_series_purpose + index, step);
        block.for_spectra(row, uneven.beam, [&](std::span<float> spectrum) {
            for (std::size_t i = 0; i < spectrum.size(); ++i) spectrum[i] += height * strengths[i];
        });
    }
}

void Dirt::add_mains(const Block& block, const Simulation::Mains& mains) const {
    constexpr double turn = 2 * std::numbers::pi;
    // The frequency swings by this share of itself, once in so many seconds.
    constexpr double wander = 5e-4;
    constexpr double wander_period = 170;
    const double amplitude = mains.level / std::sqrt(static_cast<double>(simulation_.channels));
    const double highest = std::min(static_cast<double>(mains.harmonics), 0.5 / simulation_.tsamp / mains.frequency);
    for (Count row = block.rows.first; row < block.rows.end(); ++row) {
        const double time = (static_cast<double>(row) + 0.5) * simulation_.tsamp;
        const double phase =
            mains.frequency * (turn * time + wander * wander_period * std::sin(turn * time / wander_period));
        double sum = 0;
        for (int harmonic = 1; harmonic <= highest; ++harmonic) sum += std::cos(harmonic * (phase + 1)) / harmonic;
        block.raise(row, mains.beam, {0, simulation_.channels}, amplitude * sum);
    }
}

void Dirt::apply_gains(const Block& block) const {
    for (Count row = block.rows.first; row < block.rows.end(); ++row) {
        for (Count beam = 0; beam < simulation_.beams; ++beam) {
            double gain = 1;
            for (const Simulation::GainStep& step : simulation_.gain_steps) {
                const bool passed = (static_cast<double>(row) + 0.5) * simulation_.tsamp > step.time;
                if (passed && (step.beam == beam || step.beam == Simulation::every_beam)) gain *= step.factor;
            }
            if (gain == 1) continue;
            block.for_spectra(row, beam, [factor = static_cast<float>(gain), zero = no_power_](std::span<float> all) {
                for (float& value : all) value = zero + factor * (value - zero);
            });
        }
    }
}

void Dirt::drop_packets(const Block& block, Count index) const {
    const Simulation::DroppedPackets& packets = simulation_.dropped[index];
    const Count across = ceil_div(simulation_.channels, packets.channels);
    const Range beams = beams_of(simulation_, packets.beam);
    for (Count step = block.rows.first / packets.samples; step * packets.samples < block.rows.end(); ++step) {
        const Range rows = overlap(block.rows, {step * packets.samples, packets.samples});
        for (Count place = beams.first * across; place < beams.end() * across; ++place) {
            const Count packet = step * simulation_.beams * across + place;
            if (uniform_number(simulation_.seed, dropped_purpose + index, packet) >= packets.share) continue;
            const Range lost =
                overlap({place % across * packets.channels, packets.channels}, {0, simulation_.channels});
            for (Count row = rows.first; row < rows.end(); ++row) {
                block.for_spectra(row, place / across, [&](std::span<float> spectrum) {
                    std::ranges::fill(spectrum.subspan(lost.first, lost.count), dropped);
                });
            }
        }
    }
}

}  // namespace skymill
