#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "io/simulate/random_dirt.h"
#include "support/files.h"
#include "support/sky.h"

namespace skymill::test {
namespace {

constexpr const char* cleaning =
    "stages: [{id: level, use: normalize}, {id: out, use: flag}]\n"
    "outputs: [level, out, {mask: out.mask}, {summary: out.summary}]";

Results cleaned(const Simulation& simulation, const RunSettings& settings = {}) {
    const TemporaryFolder folder;
    simulate(folder / "a.fil", simulation);
    return run_pipeline(cleaning, folder / "a.fil", settings);
}

double share_of(const Results& results, const std::string& reason) {
    return attribute(results.tables.at("summary"), "share_" + reason);
}

/// The share of the samples in some rows of some channels that are missing.
double share_lost(const Output& output, Range rows, Range channels) {
    double lost = 0;
    for (Count time = rows.first; time < rows.end(); ++time) {
        for (Count channel = channels.first; channel < channels.end(); ++channel)
            lost += std::isnan(output.at({time, 0, 0, channel})) ? 1 : 0;
    }
    return lost / static_cast<double>(rows.count * channels.count);
}

double mean_square(const std::vector<double>& values) {
    double squares = 0, count = 0;
    for (const double value : values) {
        squares += std::isnan(value) ? 0 : value * value;
        count += std::isnan(value) ? 0 : 1;
    }
    return squares / count;
}

/// Sums of `width` rows of some channels at DM 0, in units of white noise.
std::vector<double> undispersed(const Output& output, Range channels, Count width) {
    std::vector<double> sums(output.shape()[0] / width);
    for (Count time = 0; time < std::ssize(sums) * width; ++time) {
        for (Count channel = channels.first; channel < channels.end(); ++channel) {
            const double value = output.at({time, 0, 0, channel});
            sums[time / width] +=
                std::isnan(value) ? 0 : value / std::sqrt(static_cast<double>(channels.count * width));
        }
    }
    return sums;
}

/// The S/N that a filter matched to the pulse finds in `output`.
double snr_kept(const Output& output, const Samples& samples, const Pulse& pulse) {
    const Range lit = pulse.channels.empty() ? Range{0, output.shape().back()} : pulse.channels;
    double sum = 0;
    for (Count channel = lit.first; channel < lit.end(); ++channel) {
        const Count first = pulse.start + delay_of(samples, pulse.dm, channel);
        for (Count time = first; time < first + pulse.width; ++time) {
            const double value = output.at({time, 0, 0, channel});
            sum += std::isnan(value) ? 0 : value;
        }
    }
    return sum / std::sqrt(static_cast<double>(lit.count * pulse.width));
}

template <typename Height>
void raise_channels(Samples& samples, Range channels, Height height_at) {
    for (Count time = 0; time < samples.info.rows(); ++time) {
        const auto height = static_cast<float>(height_at(time));
        for (Count channel = channels.first; channel < channels.end(); ++channel)
            samples.at(time, 0, 0, channel) += height;
    }
}

/// A series that takes a new Gaussian value every 20 samples.
auto wandering(double level) {
    return [level, random = std::mt19937(5), value = 0.0](Count time) mutable {
        if (time % 20 == 0) value = std::normal_distribution(0.0, level)(random);
        return value;
    };
}

}  // namespace

TEST_CASE("a burst in a twentieth of the band is kept, at any DM, and a blip in two channels is not") {
    Samples samples = sky(12000, 128);
    const std::vector<Pulse> pulses{{.start = 1000, .dm = 300, .width = 6, .snr = 100, .channels = {60, 6}},
                                    {.start = 3000, .dm = 50, .width = 2, .snr = 1000, .channels = {0, 6}},
                                    {.start = 2000, .dm = 5900, .width = 60, .snr = 100, .channels = {120, 6}},
                                    {.start = 9000, .dm = 300, .width = 100, .snr = 100, .channels = {30, 13}}};
    for (const Pulse& pulse : pulses) inject(samples, pulse);
    inject(samples, {.start = 5000, .width = 20, .snr = 60, .channels = {90, 2}});
    const Results results = run_pipeline(cleaning, samples, {.sets = {"out.iqrm=0"}});
    for (const Pulse& pulse : pulses) CHECK(snr_kept(results["out"], samples, pulse) > 0.93 * pulse.snr);
    CHECK(share_lost(results["out"], {5000, 20}, {90, 2}) == 1);
}

TEST_CASE("a slow burst in a part of a low band is kept, whichever way the band runs") {
    Simulation simulation{.samples = 6000, .channels = 128, .tsamp = 4e-3, .fch1 = 800, .foff = -2, .smearing = true};
    SUBCASE("falling") {}
    SUBCASE("rising") {
        simulation.fch1 = 546;
        simulation.foff = 2;
    }
    simulation.bursts = {{.time = 1, .dm = 4000, .snr = 100, .low = 660, .high = 680}};
    const Results results = cleaned(simulation);
    CHECK(std::ranges::max(results["mask"].values) <= 8);
    CHECK(share_of(results, "iqrm") < 0.01);
}

TEST_CASE("a pulse of a second is neither masked nor filtered") {
    Simulation simulation{.samples = 12000};
    for (const double time : {2.5, 7.0}) {
        simulation.bursts = {{.time = time, .dm = 300, .snr = 300, .width = 1, .shape = Simulation::Shape::gaussian}};
        const Results results = cleaned(simulation, {.sets = {"out.iqrm=0"}});
        CHECK(share_of(results, "flagged") < 0.001);
        const auto peak = [&](const char* name) { return std::ranges::max(undispersed(results[name], {0, 64}, 512)); };
        CHECK(peak("out") > 0.98 * peak("level"));
    }
}

TEST_CASE("dropped packets of any length become missing, and spoil neither level nor scale") {
    Samples samples = sky(3000, 16);
    for (Count channel = 0; channel < 16; ++channel) {
        const Count length = std::array{1, 2, 3, 5, 16, 60, 127, 200}[channel % 8];
        for (Count time = 0; time < 3000; ++time) {
            if ((time + 7 * channel) % (4 * length + 20) < length) samples.at(time, 0, 0, channel) = 0;
        }
    }
    for (const RunSettings& settings : {RunSettings{}, {.block = 333}, {.block = 1501, .as_gpu = true}}) {
        const Output level = run_pipeline(cleaning, samples, settings)["level"];
        CHECK(std::ranges::equal(level.values, samples.values,
                                 [](double value, float given) { return std::isnan(value) == (given == 0); }));
        CHECK(std::abs(mean_square(level.values) - 1) < 0.03);
    }
}

TEST_CASE("zeros that are noise stay, in data of few bits or of zero mean, and long packets still go") {
    for (const Count bits : {1, 2, 4, 8}) {
        CAPTURE(bits);
        Simulation simulation{.samples = 4096, .channels = 16, .bits = bits};
        if (bits == 8) simulation.mean = 12;
        CHECK(share_of(cleaned(simulation), "missing") == 0);
        simulation.dropped = {{.share = 0.03, .samples = bits == 1 ? 96 : 32}};
        const Results results = cleaned(simulation);
        CHECK(share_of(results, "missing") > 0.005);
        CHECK(std::ranges::min(undispersed(results["level"], {0, 8}, 32)) > -4.5);
    }
    Samples centred = sky(4096, 16);
    for (float& value : centred.values) value = std::round(2 * (value - 50));
    CHECK(share_of(run_pipeline(cleaning, centred), "missing") == 0);
}

TEST_CASE("where the noise is under one count, a pulse is measured from the channel's constant level") {
    Samples samples = sky(4000, 32);
    for (Count i = 0; i < std::ssize(samples.values); ++i) {
        samples.values[i] = std::round(6 + (i % 4 == 0 ? 0.5F : 0) + 0.1F * (samples.values[i] - 50));
    }
    raise_channels(samples, {0, 31}, [](Count time) { return time % 700 >= 300 && time % 700 < 330 ? 9 : 0; });
    for (const RunSettings& settings : {RunSettings{}, {.block = 333, .as_gpu = true}}) {
        const Output out = run_pipeline(cleaning, samples, settings)["out"];
        CHECK(share_lost(out, {0, 4000}, {0, 31}) < 0.01);
        CHECK(out.at({1715, 0, 0, 1}) == doctest::Approx(30));
        CHECK(out.at({1690, 0, 0, 1}) == 0);
        CHECK(share_lost(out, {0, 4000}, {31, 1}) == 1);
    }
}

TEST_CASE("padding at the level of whole counts is not taken for a quiet channel") {
    Samples samples = sky(6000, 8);
    for (Count i = 0; i < std::ssize(samples.values); ++i) {
        samples.values[i] = i / 8 % 1500 < 400 ? std::round(128 + 10 * (samples.values[i] - 50)) : 128;
    }
    const Output level = run_pipeline(cleaning, samples)["level"];
    CHECK(share_lost(level, {1900, 1100}, {0, 8}) == 1);
    CHECK(std::abs(mean_square(level.values) - 1) < 0.1);

    for (const float padding : {1.0F, 255.0F}) {
        Samples ending = sky(6000, 8);
        for (Count i = 0; i < std::ssize(ending.values); ++i)
            ending.values[i] = i / 8 < 3000 ? std::round(128 + 10 * (ending.values[i] - 50)) : padding;
        const std::vector<double> values = run_pipeline(cleaning, ending)["level"].values;
        CHECK(std::abs(mean_square({values.begin(), values.begin() + 3000 * 8}) - 1) < 0.05);
    }
}

TEST_CASE("a long weak run is masked in a few channels, and not in a quarter of the band") {
    Samples samples = sky(8000, 128);
    const auto during = [](Count first, double level) {
        return [=](Count time) { return time >= first && time < first + 768 ? level : 0; };
    };
    raise_channels(samples, {20, 1}, during(2048, 0.45));
    raise_channels(samples, {40, 3}, during(2048, -0.3));
    raise_channels(samples, {80, 32}, during(5120, 0.3));
    const Results results = run_pipeline(cleaning, samples, {.sets = {"out.iqrm=0", "out.narrowband=0"}});
    CHECK(share_lost(results["out"], {2048, 768}, {20, 1}) == 1);
    CHECK(share_lost(results["out"], {2048, 768}, {40, 3}) > 0.75);
    CHECK(share_lost(results["out"], {5120, 768}, {80, 32}) < 0.07);
    CHECK(share_of(results, "long_runs") < 0.006);
}

TEST_CASE("periodic signals in a few channels are masked, and a bright pulsar is not") {
    Samples samples = sky(10000, 128);
    raise_channels(samples, {20, 4}, [](Count time) { return time % 97 < 20 ? 0.5 : 0; });
    raise_channels(samples, {90, 5}, [](Count time) { return time % 1000 < 30 ? 3 : 0; });
    const Results results = run_pipeline(cleaning, samples, {.sets = {"out.iqrm=0"}});
    CHECK(share_lost(results["out"], {5000, 5000}, {20, 4}) > 0.9);
    CHECK(share_lost(results["out"], {5000, 5000}, {90, 5}) == 1);
    CHECK(share_of(results, "periodic") <= 9.0 / 128);
    CHECK(share_of(run_pipeline(cleaning, samples, {.sets = {"out.periodic=0"}}), "periodic") == 0);

    for (const double period : {0.033, 0.25, 0.714}) {
        CAPTURE(period);
        Simulation simulation{.samples = 8000};
        simulation.pulsars = {{.period = period, .dm = 27, .snr = 500, .width = 0.008}};
        const Results pulsar = cleaned(simulation, {.sets = {"out.iqrm=0"}});
        CHECK(share_of(pulsar, "flagged") < 0.002);
        const auto [lowest, highest] = std::ranges::minmax(undispersed(pulsar["out"], {0, 64}, 8));
        const std::vector<double> unfiltered = undispersed(pulsar["level"], {0, 64}, 8);
        CHECK(highest > 0.95 * std::ranges::max(unfiltered));
        CHECK(lowest > std::ranges::min(unfiltered) - 1);
    }
}

TEST_CASE("the fitted zero-DM filter removes an uneven common mode, and leaves pulses without wings") {
    Samples samples = sky(8000);
    raise_channels(samples, {0, 40}, wandering(0.3));
    const Pulse near{.start = 5000, .dm = 5, .width = 2, .snr = 60};
    const Pulse spark{.start = 6000, .width = 32, .snr = 300};
    inject(samples, near);
    inject(samples, spark);
    const Results results = run_pipeline(cleaning, samples, {.sets = {"out.iqrm=0"}});
    const auto noise = [&](const char* name, Range channels) {
        std::vector<double> sums = undispersed(results[name], channels, 16);
        sums.resize(300);
        return std::sqrt(mean_square(sums));
    };
    CHECK(noise("level", {0, 64}) > 4.5);
    CHECK(noise("out", {0, 64}) < 1.3);
    CHECK(std::abs(noise("out", {40, 24}) - 1) < 0.15);
    CHECK(std::abs(mean_square({results["out"].values.begin(), results["out"].values.begin() + 4000 * 64}) - 1) < 0.02);
    for (const Pulse& pulse : {near, spark}) CHECK(snr_kept(results["out"], samples, pulse) > 0.88 * pulse.snr);
    CHECK(std::ranges::min(undispersed(results["out"], {0, 64}, 16)) > -7);

    const Results off = run_pipeline(cleaning, samples, {.sets = {"out.iqrm=0", "out.zdot=0"}});
    CHECK(off["out"].at({100, 0, 0, 3}) == off["level"].at({100, 0, 0, 3}));
}

TEST_CASE("the fitted zero-DM filter invents nothing between the pulses of a very bright pulsar") {
    for (const unsigned seed : {9, 10, 11}) {
        Samples samples = sky(24'000, 128, 1, seed);
        for (Count start = 0; start < 23'800; start += 448) {
            for (Count part = 0; part < 16; ++part) {
                const double snr = 31 * std::pow(part * 7 % 5, 2);
                inject(samples, {.start = start, .dm = 60, .width = 12, .snr = snr, .channels = {8 * part, 8}});
            }
        }
        const std::vector<double> sums = undispersed(run_pipeline(cleaning, samples)["out"], {0, 128}, 16);
        double highest = 0;
        for (Count i = 100; i < std::ssize(sums); ++i) highest = std::max(highest, i % 28 < 5 ? 0 : std::abs(sums[i]));
        CHECK(highest < 10);
    }
}

TEST_CASE("the fitted zero-DM filter does not take a bright, slow pulsar for a common mode") {
    Samples samples = sky(16'000);
    for (Count start = 300; start < 15'800; start += 500)
        inject(samples, {.start = start, .dm = 150, .width = 4, .snr = 1000});
    const Results results = run_pipeline(cleaning, samples);
    const std::vector<double> before = undispersed(results["level"], {0, 64}, 50);
    const std::vector<double> after = undispersed(results["out"], {0, 64}, 50);
    double change = 0;
    for (Count i = 60; i < std::ssize(after); ++i) {
        if (i % 10 < 5) change = std::max(change, std::abs(after[i] - before[i]));
    }
    CHECK(change < 0.5);
}

TEST_CASE("the fitted zero-DM filter does not take a pulsar that one patch dominates for a common mode") {
    Samples samples = sky(8000);
    for (Count start = 100; start < 7800; start += 190)
        inject(samples, {.start = start, .dm = 200, .width = 10, .snr = 300, .channels = {4, 16}});
    const Results results = run_pipeline(
        cleaning, samples, {.sets = {"out.iqrm=0", "out.narrowband=0", "out.long_runs=0", "out.periodic=0"}});
    const std::vector<double> before = undispersed(results["level"], {4, 16}, 10);
    const std::vector<double> after = undispersed(results["out"], {4, 16}, 10);
    double change = 0;
    for (Count i = 100; i < std::ssize(after); ++i) change = std::max(change, std::abs(after[i] - before[i]));
    CHECK(change < 0.5);
}

TEST_CASE("the fitted zero-DM filter removes steady interference from a part of one half of the band") {
    Samples samples = sky(8000);
    raise_channels(samples, {4, 16}, wandering(1));
    const Results results = run_pipeline(cleaning, samples, {.sets = {"out.iqrm=0", "out.periodic=0"}});
    CHECK(share_lost(results["out"], {0, 8000}, {4, 16}) < 0.1);
    CHECK(mean_square(undispersed(results["out"], {4, 16}, 16)) <
          0.2 * mean_square(undispersed(results["level"], {4, 16}, 16)));
}

TEST_CASE("each octave of a wide band has its own common mode") {
    Samples samples = sky(4000, 96);
    samples.info.axes[channel_axis] = {"channel", 96, "MHz", 700, 22};
    raise_channels(samples, {0, 32}, wandering(0.3));
    const Results results = run_pipeline(cleaning, samples, {.sets = {"out.iqrm=0", "out.periodic=0"}});
    CHECK(mean_square(undispersed(results["out"], {0, 32}, 16)) < 1.6);
    CHECK(results["out"].at({2000, 0, 0, 50}) == results["level"].at({2000, 0, 0, 50}));
}

TEST_CASE("dirty data are cleaned alike by both kinds of kernel, in any blocks, and in each beam") {
    Simulation simulation{.samples = 9001, .channels = 37, .beams = 2, .foff = -30, .bits = 8};
    simulation.uneven = {{.level = 0.3, .beam = 1}};
    simulation.transmitters = {{.channel = 30, .level = 0.6, .period = 0.1, .duty = 0.3, .beam = 0},
                               {.channel = 15, .level = 0.35, .start = 4, .duration = 0.7, .beam = 0}};
    add_usual_dirt(simulation);
    const TemporaryFolder folder;
    simulate(folder / "a.h5", simulation);
    const Results whole = run_pipeline(cleaning, folder / "a.h5");
    for (const char* reason : {"missing", "long_runs", "periodic"}) CHECK(share_of(whole, reason) > 0);
    for (const RunSettings& settings : {RunSettings{.block = 301}, {.block = 1777, .as_gpu = true}}) {
        const Results other = run_pipeline(cleaning, folder / "a.h5", settings);
        CHECK(other["mask"].values == whole["mask"].values);
        CHECK(relative_rms(other["out"].values, whole["out"].values) <= (settings.as_gpu ? 1e-3 : 0));
    }
}

}  // namespace skymill::test
