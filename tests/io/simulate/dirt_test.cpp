#include <doctest/doctest.h>

#include <cmath>

#include "io/simulate/random_dirt.h"
#include "support/files.h"
#include "support/program.h"
#include "support/read_back.h"

namespace skymill::test {
namespace {

/// With no noise and no baseline, the samples are what was added, in units of the noise.
Simulation quiet_site() {
    return {.samples = 4000, .channels = 32, .foff = -8, .mean = 0, .noise = 0};
}

ReadBack recorded(const Simulation& simulation) {
    const TemporaryFolder folder;
    simulate(folder / "a.h5", simulation);
    return ReadBack(folder / "a.h5");
}

double power_sum(const ReadBack& data, Count channel, int power, Range rows = {0, 4000}) {
    double sum = 0;
    for (Count time = rows.first; time < rows.end(); ++time) sum += std::pow(data.at(time, 0, 0, channel), power);
    return sum;
}

}  // namespace

TEST_CASE("a burst fills only its part of the band, with its spectral index and its whole S/N") {
    Simulation simulation = quiet_site();
    simulation.bursts = {{.time = 1, .dm = 100, .snr = 30, .index = -3, .low = 1300, .high = 1400}};
    const ReadBack data = recorded(simulation);
    double energy = 0;
    for (Count channel = 0; channel < 32; ++channel) {
        CHECK((power_sum(data, channel, 1) > 0) == (channel >= 13 && channel <= 25));
        energy += power_sum(data, channel, 2);
    }
    CHECK(std::sqrt(energy) == doctest::Approx(30));
    CHECK(power_sum(data, 25, 1) / power_sum(data, 13, 1) == doctest::Approx(std::pow(1396.0 / 1300, 3)));
    simulation.bursts[0].high = 1299;
    CHECK_CONTAINS(error_of([&] { recorded(simulation); }), "no channel lies between");
}

TEST_CASE("a pulsar's pulses vary as asked, and are not smeared at the coherent DM") {
    Simulation simulation = quiet_site();
    simulation.smearing = true;
    simulation.coherent_dm = 400;
    simulation.pulsars = {
        {.period = 0.01, .dm = 400, .width = 0.002, .shape = Simulation::Shape::boxcar, .variation = 0.7}};
    const ReadBack data = recorded(simulation);
    double sum = 0, squares = 0;
    for (Count pulse = 0; pulse < 400; ++pulse) {
        const double logarithm = std::log(power_sum(data, 0, 1, {10 * pulse, 10}));
        sum += logarithm / 400;
        squares += logarithm * logarithm / 400;
    }
    CHECK(std::abs(std::sqrt(squares - sum * sum) - 0.7) < 0.07);
    CHECK(power_sum(data, 0, 1, {4, 2}) == doctest::Approx(power_sum(data, 0, 1, {0, 10})));
}

TEST_CASE("transmitters, mains and uneven interference have the level that was asked for") {
    Simulation simulation = quiet_site();
    SUBCASE("transmitters") {
        simulation.transmitters = {{.channel = 3, .channels = 2, .level = 0.5, .start = 1, .duration = 2},
                                   {.channel = 9, .level = 2, .period = 0.0125, .duty = 0.2}};
        const ReadBack data = recorded(simulation);
        CHECK(power_sum(data, 4, 1) == 1000);
        CHECK(power_sum(data, 4, 1, {1000, 2000}) == 1000);
        CHECK(power_sum(data, 5, 2) == 0);
        CHECK(power_sum(data, 9, 1) == doctest::Approx(1600));
        CHECK(data.at(2, 0, 0, 9) == doctest::Approx(1));
    }
    SUBCASE("mains") {
        simulation.mains = {{.level = 4, .harmonics = 2}};
        CHECK(power_sum(recorded(simulation), 7, 2) / 4000 == doctest::Approx(16.0 / 32 * 1.25 / 2).epsilon(0.01));
    }
    SUBCASE("uneven") {
        simulation.uneven = {{.level = 2, .timescale = 0.002}};
        const ReadBack data = recorded(simulation);
        std::vector<double> powers(32);
        double mean = 0;
        for (Count channel = 0; channel < 32; ++channel) {
            powers[channel] = power_sum(data, channel, 2) / 4000;
            mean += powers[channel] / 32;
        }
        CHECK(mean == doctest::Approx(4).epsilon(0.1));
        CHECK(std::ranges::max(powers) > 10 * std::ranges::min(powers));
        CHECK(data.at(10, 0, 0, 3) == data.at(11, 0, 0, 3));
    }
}

TEST_CASE("a gain step scales the level, and dropped packets are whole and exactly zero") {
    for (const Count bits : {8, 32}) {
        Simulation simulation{.samples = 4000, .channels = 32, .bits = bits, .mean = 100, .noise = 0};
        simulation.gain_steps = {{.time = 1, .factor = 1.5}};
        simulation.dropped = {{.share = 0.1, .channels = 4, .samples = 10}};
        const ReadBack data = recorded(simulation);
        Count zeros = 0, wrong = 0;
        for (Count time = 0; time < 4000; ++time) {
            for (Count channel = 0; channel < 32; ++channel) {
                const bool lost = data.at(time / 10 * 10, 0, 0, channel / 4 * 4) == 0;
                zeros += lost ? 1 : 0;
                wrong += data.at(time, 0, 0, channel) != (lost ? 0 : time < 1000 ? 100 : 150) ? 1 : 0;
            }
        }
        CHECK(wrong == 0);
        CHECK(std::abs(static_cast<double>(zeros) / (4000 * 32) - 0.1) < 0.02);
    }
}

TEST_CASE("the usual dirt follows the seed, and suits any recording") {
    const auto dirty = [](Simulation simulation) {
        add_usual_dirt(simulation);
        return resolved(simulation);
    };
    const Simulation minute = dirty({.samples = 60'000, .channels = 128});
    CHECK(minute.broadband.size() == 6);
    CHECK(minute.transmitters.size() == 24);
    CHECK(minute.broadband[0].time == dirty({.samples = 60'000}).broadband[0].time);
    CHECK(minute.broadband[0].time != dirty({.samples = 60'000, .seed = 2}).broadband[0].time);
    CHECK(dirty({.samples = 3, .channels = 1, .tsamp = 10}).mains.empty());
}

}  // namespace skymill::test
