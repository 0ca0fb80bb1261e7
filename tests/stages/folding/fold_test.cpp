#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <numeric>

#include "astro/dispersion.h"
#include "stages/folding/fold_fit.h"
#include "stages/folding/fold_targets.h"
#include "stages/pulsars/peaks.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

constexpr Count folded_rows = 10007;
constexpr Count folded_channels = 13;

struct Train {
    double period = 0.1234567;
    double dm = 1500;
    double acceleration = 0;

    /// Of a sample's centre, in turns from the start of the recording.
    double phase(const Samples& samples, double row, Count channel) const {
        const Axis& band = samples.info.axes[3];
        const double highest = std::max(band.at(0), band.at(band.length - 1));
        const double time =
            (row + 0.5) * 1e-3 - dispersion_delay(dm, band.at(channel), highest, default_dispersion_constant);
        const double turns = time * (1 - acceleration / (2 * light_speed) * (time - folded_rows * 1e-3)) / period;
        return turns - std::floor(turns);
    }

    /// In beam 1, from phase 0.25 for a sixteenth of a turn.
    Samples in_noise(double snr, bool rising = false) const {
        Samples samples(folded_rows, 2, 1, folded_channels);
        samples.info.axes[3].step = rising ? 8 : -8;
        samples.noise(21);
        const auto height = static_cast<float>(snr / std::sqrt(folded_rows * folded_channels / 16.0 * 15 / 16));
        for (Count row = 0; row < folded_rows; ++row) {
            for (Count channel = 0; channel < folded_channels; ++channel) {
                if (std::floor(16 * phase(samples, static_cast<double>(row), channel)) == 4)
                    samples.at(row, 1, 0, channel) += height;
            }
        }
        return samples;
    }
};

Results folded(const Samples& samples, const std::string& options, const RunSettings& settings = {}) {
    return run_pipeline("stages: [{use: fold, " + options + "}]\noutputs: [fold, {folds: fold.folds}]", samples,
                        settings);
}

/// Each bin's sum over the root of its count, and those roots.
struct TwinProfile {
    std::vector<double> values;
    std::vector<double> roots;

    /// `profile` with a mean sample of 0 and a norm of 1.
    std::vector<double> standardised(std::vector<double> profile) const {
        const auto dot = [](const auto& a, const auto& b) {
            return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
        };
        const double mean = dot(profile, roots) / dot(roots, roots);
        for (std::size_t bin = 0; bin < profile.size(); ++bin) profile[bin] -= mean * roots[bin];
        const double norm = std::sqrt(dot(profile, profile));
        for (double& value : profile) value /= norm;
        return profile;
    }
};

double mean_of(Samples& samples, Range channels) {
    std::vector<double> values;
    values.reserve(folded_rows * channels.count);
    for (Count i = 0; i < folded_rows * channels.count; ++i) {
        values.push_back(samples.at(i / channels.count, 1, 0, channels.first + i % channels.count));
    }
    std::erase_if(values, [](double value) { return std::isnan(value); });
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

/// 64 bins of beam 1. Channels 0 to 6 and 7 to 12 are sub-bands, within which delays are whole. Each has its mean
/// delay.
TwinProfile twin_profile(Samples& samples, const Train& train) {
    const Axis& band = samples.info.axes[3];
    std::vector<double> sums(64);
    std::vector<double> counts(64);
    for (Count channel = 0; channel < folded_channels; ++channel) {
        const Count top = channel < 7 ? 0 : 7;
        const auto delay = [&](Count index) {
            return dispersion_delay(train.dm, band.at(index), band.at(0), default_dispersion_constant) / 1e-3;
        };
        const Range own = top == 0 ? between(0, 7) : between(7, folded_channels);
        double shared = 0;
        for (Count i = own.first; i < own.end(); ++i)
            shared += (delay(i) - std::round(delay(i) - delay(top))) / static_cast<double>(own.count);
        const double lag = std::round(delay(channel) - delay(top)) + std::round(256 * shared) / 256;
        const double mean = mean_of(samples, own);
        for (Count row = 0; row < folded_rows; ++row) {
            if (std::isnan(samples.at(row, 1, 0, channel))) continue;
            const auto bin = static_cast<Count>(64 * train.phase(samples, static_cast<double>(row) - lag, 0));
            sums[bin] += samples.at(row, 1, 0, channel) - mean;
            ++counts[bin];
        }
    }
    for (Count bin = 0; bin < 64; ++bin) sums[bin] /= counts[bin] = std::sqrt(counts[bin]);
    return {sums, counts};
}

}  // namespace

TEST_CASE("fold agrees with its twin, with missing samples and an acceleration") {
    for (const Train train :
         {Train{.acceleration = 2000}, Train{.period = 0.00314159265}, Train{.period = 3.14159265}}) {
        Samples samples = train.in_noise(30);
        for (Count row = 100; row < 3000; ++row) samples.at(row, 1, 0, 4) = NAN;
        const std::string options = fmt::format(
            "period: {}, dm: 1500, acceleration: {}, beam: 1, bins: 64, subints: 1, subbands: 2, refine: false",
            train.period, train.acceleration);
        const TwinProfile twin = twin_profile(samples, train);
        for (const bool as_gpu : {false, true}) {
            const Table folds = folded(samples, options, {.as_gpu = as_gpu}).tables.at("folds");
            const std::vector<float>& profile = folds.array("profile")->values;
            // Phase is in fixed point and straight within a chunk, which moves a few samples to the next bin.
            CHECK(relative_rms(twin.standardised({profile.begin(), profile.end()}), twin.standardised(twin.values)) <
                  0.03);
            CHECK(folds.column("period")[0] == doctest::Approx(train.period).epsilon(1e-12));
        }
    }
}

TEST_CASE("candidates at several DMs fold alike on either kind of device") {
    const Samples noise = Train{}.in_noise(0);
    Samples samples = noise;
    for (const Train train : {Train{0.0713, 20}, Train{0.0837, 70}, Train{0.0971, 120}}) {
        const Samples with_train = train.in_noise(40);
        for (std::size_t i = 0; i < noise.values.size(); ++i)
            samples.values[i] += with_train.values[i] - noise.values[i];
    }
    for (Count row = 100; row < 3000; ++row) samples.at(row, 1, 0, 4) = NAN;
    const char* pipeline = R"(
stages:
  - {use: dedisperse, dm_max: 150, edge: pad}
  - {use: fft, length: all, resize: pad}
  - {use: whiten}
  - {use: harmonics}
  - {use: sift}
  - {use: fold, from: [sift, input], top: 7, subbands: 2, refine: false}
outputs: [{folds: fold.folds}])";
    const Table on_cpu = run_pipeline(pipeline, samples).tables.at("folds");
    const Table as_gpu = run_pipeline(pipeline, samples, {.as_gpu = true}).tables.at("folds");
    REQUIRE(on_cpu.rows() > 2);
    REQUIRE(as_gpu.column("dm") == on_cpu.column("dm"));
    const auto profiles_of = [](const Table& folds) {
        const std::vector<float>& values = folds.array("profile")->values;
        return std::vector<double>(values.begin(), values.end());
    };
    CHECK(relative_rms(profiles_of(as_gpu), profiles_of(on_cpu)) < 1e-3);
}

TEST_CASE("a source that the search has clipped gets the finest bins, however wide it seemed") {
    const FoldLayout layout({.axes = {{"time", 1 << 21, "s", 0, 128e-6}}}, 256, 32, 32, 0);
    PeriodicCandidate candidate{.method = search_method::ffa, .period = 0.5, .sigma = 10, .width = 0.01};
    CHECK(fold_target(candidate, 1, 0, layout).bins == 256);
    candidate.sigma = 1000;
    CHECK(fold_target(candidate, 1, 0, layout).bins == 1024);
}

TEST_CASE("a single burst is not made a steady source by noise that lines up with it") {
    const auto steady_snr = [](double second) {
        std::vector<RowResponse> rows;
        for (const double value : {0.8, second, 2.0, 1.0, 1.5}) rows.push_back({.value = value, .share = 0.2});
        return Spread(rows).steady_snr;
    };
    CHECK(steady_snr(2.2) == doctest::Approx(4.5 / 0.6));
    CHECK(steady_snr(4) == doctest::Approx(4.5 / std::sqrt(0.6)));
}

TEST_CASE("fold refines period and DM, in a rising or a falling band, and its S/N is the injected one") {
    for (const bool rising : {false, true}) {
        const Results results = folded(Train{}.in_noise(50, rising), "period: 124.1 ms, dm: 1400");
        const Table& folds = results.tables.at("folds");
        REQUIRE(folds.rows() == 2);
        CHECK(folds.column("beam")[0] == 1);
        CHECK(std::abs(folds.column("period")[0] - 0.1234567) < 3e-5);
        CHECK(std::abs(folds.column("dm")[0] - 1500) < 10);
        CHECK(folds.column("fold_snr")[0] == doctest::Approx(50).epsilon(0.15));
        CHECK(folds.column("width")[0] == doctest::Approx(0.1234567 / 16).epsilon(0.2).scale(0));
        CHECK(folds.column("fold_snr")[1] < 6);

        const std::span curve =
            std::span(folds.array("dm_curve")->values).first(folds.array("dm_curve")->axes[1].length);
        CHECK(std::abs(folds.array("dm_trials")->values[std::ranges::max_element(curve) - curve.begin()] - 1500) < 15);
        for (const char* name : {"phase_time", "phase_frequency"}) {
            const Array& strips = *folds.array(name);
            for (const Count strip : {Count{0}, strips.axes[1].length - 1}) {
                const float* pulse = &strips.values[strip * 256 + 64];
                CHECK(std::accumulate(pulse, pulse + 16, 0.0) / 4 > 4);
            }
        }
    }
}

TEST_CASE("a period longer than a sub-integration keeps its S/N") {
    const Table pulsars = folded(Train{.period = 1.6}.in_noise(100), "period: 1.6, dm: 1500").tables.at("fold");
    CHECK(pulsars.column("fold_snr")[0] == doctest::Approx(100).epsilon(0.15));
}

TEST_CASE("the errors of period, derivative and DM hold against the truth") {
    std::array<double, 3> squares{};
    constexpr int trials = 20;
    const Train train{.acceleration = 3000};
    const Samples noisy = train.in_noise(25);
    for (int trial = 0; trial < trials; ++trial) {
        Samples samples = noisy;
        Samples first(folded_rows, 2, 1, folded_channels);
        first.noise(21);
        samples.noise(100 + trial);
        for (std::size_t i = 0; i < samples.values.size(); ++i) samples.values[i] -= first.values[i];
        const Table row = folded(samples, "period: 0.1235, dm: 1480, beam: 1").tables.at("fold");
        const auto pull = [&](const std::string& name, double truth) {
            return (row.column(name)[0] - truth) / row.column(name + "_error")[0];
        };
        const std::array pulls{pull("period", train.period),
                               pull("pdot", train.period * train.acceleration / light_speed), pull("dm", train.dm)};
        for (std::size_t i = 0; i < 3; ++i) squares.at(i) += pulls.at(i) * pulls.at(i) / trials;
    }
    for (const double square : squares) {
        CHECK(std::sqrt(square) > 0.5);
        CHECK(std::sqrt(square) < 1.5);
    }
}

TEST_CASE("a fold follows a derivative that it was not given") {
    const Train train{.period = 0.01234567, .dm = 100, .acceleration = 1.5e5};
    const Table row = folded(train.in_noise(40), "period: 0.01234567, dm: 100, beam: 1").tables.at("fold");
    CHECK(row.column("acceleration")[0] == doctest::Approx(1.5e5).epsilon(0.05));
    CHECK(row.column("fold_snr")[0] > 25);
}

TEST_CASE("a fold does not depend on the block size") {
    const Samples samples = Train{}.in_noise(20);
    const auto profile = [&](Count block) {
        const Results results = folded(samples, "period: 0.1234567, dm: 1500, subints: 2", {.block = block});
        const std::vector<float>& values = results.tables.at("folds").array("profile")->values;
        return std::vector<double>(values.begin(), values.end());
    };
    CHECK(relative_rms(profile(777), profile(0)) < 1e-5);
}

TEST_CASE("fold names what is wrong with its parameters") {
    Samples samples(folded_rows, 2, 1, folded_channels);
    samples.info.axes[3].origin = 100;
    CHECK_CONTAINS(error_of([&] { folded(samples, "period: 89.3, dm: 1"); }), "a bare number is in seconds");
    CHECK_CONTAINS(error_of([&] { folded(samples, "period: 0.1"); }), "'dm' is needed");
    CHECK_CONTAINS(error_of([&] { folded(samples, "period: 0.1, dm: 1, beam: 2"); }), "there is no beam 2");
    CHECK_CONTAINS(error_of([&] { folded(samples, "period: 0.1, dm: 1e6"); }), "the sweep at DM");
    CHECK_CONTAINS(error_of([&] { folded(samples, "dm: 1"); }), "give a 'period'");
    CHECK_CONTAINS(error_of([&] { run_pipeline("fold", samples); }), "add --set period=");
}

TEST_CASE("the one DM trial of a single sub-band is the DM that was folded") {
    const Results results = folded(Train{}.in_noise(20), "period: 0.1234567, dm: 1500, subbands: 1, beam: 1");
    CHECK(results.tables.at("folds").array("dm_trials")->values == std::vector<float>{1500});
}

TEST_CASE("fold and accelerate refuse samples that are not evenly spaced") {
    const Samples samples(folded_rows, 1, 1, 1);
    for (const std::string& stage : std::vector<std::string>{"fold, period: 2 ms", "accelerate, acceleration_max: 1"}) {
        const std::string pipeline = "stages: [{use: select, time: [0, 2, 4, 6, 9]}, {use: " + stage + "}]";
        CHECK_CONTAINS(error_of([&] { run_pipeline(pipeline, samples); }), "evenly spaced");
    }
}

}  // namespace skymill::test
