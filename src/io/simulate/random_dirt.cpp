#include "io/simulate/random_dirt.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "io/simulate/gaussian.h"

namespace skymill {
namespace {

/// Every event is listed, and is visited for each block, so their number is bounded.
constexpr double most_events = 10'000;

class Draws {
public:
    Draws(const Simulation& simulation, std::uint64_t purpose) : seed_(simulation.seed), purpose_(purpose) {}

    double uniform(double low, double high) { return low + (high - low) * uniform_number(seed_, purpose_, drawn_++); }
    double logarithmic(double low, double high) { return std::exp(uniform(std::log(low), std::log(high))); }
    Count below(Count end) { return static_cast<Count>(uniform(0, static_cast<double>(end))); }

private:
    Count seed_;
    std::uint64_t purpose_;
    Count drawn_ = 0;
};

Count events_in(const Simulation& s, double per_minute) {
    return std::llround(std::min(per_minute * s.duration() / 60, most_events));
}

/// Signals of 10 ms to 3 s, which keep returning to the same five places in the band.
void add_brief_transmitters(Simulation& s, Draws& draws) {
    std::vector<Count> homes(5);
    for (Count& home : homes) home = draws.below(s.channels);
    for (Count i = 0; i < events_in(s, 20); ++i) {
        const Count channel = homes[draws.below(std::ssize(homes))];
        s.transmitters.push_back({.channel = channel,
                                  .channels = std::min(1 + draws.below(3), s.channels - channel),
                                  .level = draws.logarithmic(0.5, 6),
                                  .start = draws.uniform(0, s.duration()),
                                  .duration = draws.logarithmic(0.01, 3)});
    }
}

/// Each has an S/N of 20 to 60 in the sum of the band over the whole recording.
void add_periodic_transmitters(Simulation& s, Draws& draws) {
    for (Count i = 0; i < std::clamp<Count>(s.channels / 32, 1, 4); ++i) {
        const Count channels = 1 + draws.below(std::clamp<Count>(s.channels / 32, 1, 6));
        const double duty = draws.uniform(0.03, 0.3);
        const double energy = duty * (1 - duty) * static_cast<double>(s.samples) / static_cast<double>(s.channels);
        s.transmitters.push_back({.channel = draws.below(s.channels - channels + 1),
                                  .channels = channels,
                                  .level = draws.uniform(20, 60) / std::sqrt(energy) / static_cast<double>(channels),
                                  .period = std::max(draws.logarithmic(0.005, 2), 4 * s.tsamp),
                                  .duty = duty});
    }
}

/// Each moves the level by half of the noise, or by 5 % where that is less.
void add_gain_steps(Simulation& s, Draws& draws) {
    const double mean = std::abs(s.mean.value_or(0));
    const double noise = s.noise.value_or(0);
    const double change = noise > 0 && noise < mean / 10 ? noise / mean / 2 : 0.05;
    for (int i = 0; i < 3; ++i) {
        s.gain_steps.push_back(
            {.time = draws.uniform(0, s.duration()), .factor = draws.below(2) == 0 ? 1 - change : 1 + change});
    }
}

}  // namespace

void add_sparks(Simulation& simulation, double per_minute) {
    if (per_minute < 0 || per_minute * simulation.duration() / 60 > most_events) {
        fail<UsageError>("{} sparks a minute must come to between 0 and {} in all", per_minute, most_events);
    }
    Draws draws(simulation, sparks_purpose + simulation.broadband.size());
    for (Count i = 0; i < events_in(simulation, per_minute); ++i) {
        simulation.broadband.push_back({.time = draws.uniform(0, simulation.duration()),
                                        .snr = draws.logarithmic(10, 100),
                                        .width = std::min(draws.logarithmic(1e-3, 0.05), simulation.duration())});
    }
}

void add_usual_dirt(Simulation& simulation) {
    simulation = resolved(simulation);
    Simulation& s = simulation;
    Draws draws(s, usual_dirt_purpose);
    if (s.red_noise == 0) s.red_noise = std::min(1.0, 0.05 / s.tsamp);
    if (const Simulation::Mains mains; mains.frequency * s.tsamp < 0.5) s.mains.push_back(mains);
    s.narrowband.push_back({.channel = s.channels / 5, .channels = std::min<Count>(s.channels, 2), .level = 3});
    add_brief_transmitters(s, draws);
    add_periodic_transmitters(s, draws);
    s.uneven.push_back(
        {.level = 0.3 / std::sqrt(static_cast<double>(s.channels)), .timescale = std::max(0.02, s.tsamp)});
    add_sparks(s, std::min(6.0, (most_events - 1) * 60 / s.duration()));
    add_gain_steps(s, draws);
    s.dropped.push_back(
        {.share = 0.002, .channels = std::min<Count>(s.channels, 8), .samples = std::min<Count>(s.samples, 16)});
}

}  // namespace skymill
