#include <doctest/doctest.h>

#include <cmath>

#include "stages/pulsars/noise_blocks.h"
#include "support/program.h"
#include "support/pulsar_signals.h"

namespace skymill::test {
namespace {

constexpr Count spectrum_bins = series_length / 2 + 1;

Results whitened(const Samples& samples, const std::string& options = "", const RunSettings& settings = {}) {
    return run_pipeline("stages: [{id: fourier, use: fft, length: all}, {id: white, use: whiten, " + options +
                            "}]\noutputs: [fourier, white, {noise: white.noise}]",
                        samples, settings);
}

/// The mean of exponential powers, from those below 5 times their median / ln 2.
double twin_level(std::vector<double> powers) {
    std::ranges::sort(powers);
    const double limit = powers[(powers.size() - 1) / 2] * 5 / std::log(2) * 1.004;
    std::erase_if(powers, [&](double power) { return power >= limit; });
    double sum = 0;
    for (const double power : powers) sum += power;
    return sum / static_cast<double>(powers.size()) * (1 - std::exp(-5)) / (1 - 6 * std::exp(-5));
}

/// Whitens one plane between the first and the last block's centre; the rest stays NaN.
std::vector<double> twin_whiten(const std::vector<double>& powers) {
    const std::vector<Count> edges = noise_block_edges(spectrum_bins, default_noise_block);
    std::vector<double> white(powers.size(), NAN);
    for (std::size_t i = 1; i + 1 < edges.size(); ++i) {
        const double low = twin_level({&powers[edges[i - 1]], &powers[edges[i]]});
        const double high = twin_level({powers.begin() + edges[i], powers.begin() + edges[i + 1]});
        const double from = static_cast<double>(edges[i - 1] + edges[i] - 1) / 2;
        const double to = static_cast<double>(edges[i] + edges[i + 1] - 1) / 2;
        const bool steep = to - from > 0.05 * from;
        for (Count bin = (edges[i - 1] + edges[i]) / 2; bin < (edges[i] + edges[i + 1]) / 2; ++bin) {
            const auto place = static_cast<double>(bin);
            const double along = steep ? std::log(place / from) / std::log(to / from) : (place - from) / (to - from);
            const double level = steep ? low * std::pow(high / low, along) : std::lerp(low, high, along);
            const double k = 0.75 * std::lerp(edges[i] - edges[i - 1], edges[i + 1] - edges[i], std::max(along, 0.0));
            white[bin] = k * std::log1p(powers[bin] / level / k);
        }
    }
    return white;
}

double share_above(const std::vector<double>& powers, double limit) {
    const auto present = std::ranges::count_if(powers, [](double power) { return !std::isnan(power); });
    return static_cast<double>(std::ranges::count_if(powers, [&](double power) { return power > limit; })) /
           static_cast<double>(present);
}

}  // namespace

TEST_CASE("whiten agrees with its twin, in bins and between them") {
    Samples samples(series_length, 3, 1, 1);
    add_red_noise(samples.noise(1), 2, 0.1F);
    const Results results = whitened(samples);
    CHECK(relative_rms(whitened(samples, "", {.as_gpu = true})["white"].values, results["white"].values) < 1e-3);
    REQUIRE(results["white"].shape() == std::vector<Count>{1, 3, 1, 1, 2 * spectrum_bins - 1});
    for (Count beam = 0; beam < 3; ++beam) {
        const auto value = [&](Count bin) { return results["fourier"].complex_at({0, beam, 0, 0, bin}); };
        for (const Count plane : {0, 1}) {
            std::vector<double> powers;
            for (Count bin = 0; bin < spectrum_bins; ++bin) {
                const Count next = bin + 1 < spectrum_bins ? bin + 1 : bin - 1;
                powers.push_back(plane == 0 ? std::norm(value(bin)) : std::norm(value(bin) - value(next)) / 2);
            }
            const std::vector<double> twin = twin_whiten(powers);
            std::vector<double> found = twin;
            for (Count bin = 0; bin < spectrum_bins; ++bin) {
                if (!std::isnan(twin[bin])) found[bin] = results["white"].at({0, beam, 0, 0, 2 * bin + plane});
            }
            // The kernel knows the median to 7 bits, so now and then it clips one power more or less.
            CHECK(relative_rms(found, twin) < 0.01);
        }
    }
}

TEST_CASE("whitened red noise is exponential with a mean of 1, at low frequencies too") {
    Samples samples(series_length, 48, 1, 1);
    add_red_noise(samples.noise(3), 4, 0.3F);
    const Results results = whitened(samples);
    const std::vector<double>& all = results["white"].values;
    CHECK(share_above(all, 1) == doctest::Approx(std::exp(-1)).epsilon(0.01).scale(0));
    CHECK(share_above(all, 7) == doctest::Approx(std::exp(-7)).epsilon(0.2).scale(0));
    std::vector<double> lowest;
    for (Count beam = 0; beam < 48; ++beam) {
        for (Count entry = 0; entry < 200; ++entry) lowest.push_back(results["white"].at({0, beam, 0, 0, entry}));
    }
    CHECK(share_above(lowest, 1) == doctest::Approx(std::exp(-1)).epsilon(0.1).scale(0));
    CHECK(share_above(lowest, 6) < 2 * std::exp(-6));
}

TEST_CASE("a tone half-way between bins keeps most of its power") {
    Samples samples(series_length, 2, 1, 1);
    add_tone(samples.noise(5), 0, 3000, 1);
    add_tone(samples, 1, 3000.5, 1);
    const Results results = whitened(samples);
    const double on_bin = results["white"].at({0, 0, 0, 0, 6000});
    CHECK(results["white"].info.axis("bin").at(6001) == doctest::Approx(3000.5 / series_seconds));
    CHECK(results["white"].at({0, 1, 0, 0, 6001}) > 0.65 * on_bin);
    CHECK(results["white"].at({0, 1, 0, 0, 6000}) < 0.5 * on_bin);
}

TEST_CASE("zap removes a frequency and its harmonics, and nothing else") {
    Samples samples(series_length, 1, 1, 1);
    const Results results = whitened(samples.noise(6), "zap: [77.7, {frequency: 50 Hz, width: 1 Hz, harmonics: 3}]");
    const Axis& frequencies = results["white"].info.axis("bin");
    Count wrong = 0;
    for (Count entry = 2 * first_whitened_bin; entry < frequencies.length; ++entry) {
        const auto within = [&](double centre, double reach) {
            return std::abs(frequencies.at(entry) - centre) <= reach;
        };
        const bool listed = within(77.7, 2 / series_seconds) || within(50, 0.5) || within(100, 1) || within(150, 1.5);
        wrong += std::isnan(results["white"].values[entry]) != listed ? 1 : 0;
    }
    CHECK(wrong == 0);
    CHECK_CONTAINS(error_of([&] { whitened(samples, "zap: [{width: 1}]"); }), "'frequency' is missing");
    CHECK_CONTAINS(error_of([&] { whitened(samples, "zap: [-50]"); }), "more than 0 Hz");
}

TEST_CASE("whiten measures the noise at any scale, and a dead series is missing") {
    Samples samples(series_length, 4, 1, 1);
    samples.noise(7);
    for (Count i = 0; i < series_length; ++i) {
        samples.at(i, 1, 0, 0) = 0x1p60F * samples.at(i, 0, 0, 0);
        samples.at(i, 2, 0, 0) = 5;
        samples.at(i, 3, 0, 0) = NAN;
    }
    const Results results = whitened(samples);
    const std::vector<double>& noise = results["noise"].values;
    CHECK(noise[0] == doctest::Approx(1).epsilon(0.02));
    CHECK(noise[1] == doctest::Approx(0x1p60 * noise[0]));
    CHECK(results["white"].at({0, 1, 0, 0, 500}) == doctest::Approx(results["white"].at({0, 0, 0, 0, 500})));
    for (const Count beam : {2, 3}) {
        CHECK(std::isnan(noise[beam]));
        CHECK(std::isnan(results["white"].at({0, beam, 0, 0, 500})));
    }
}

TEST_CASE("whiten takes summed powers, given how many there were") {
    Samples samples(series_length, 1, 1, 16);
    const Results results = run_pipeline(R"(
stages:
  - {use: fft, length: all}
  - {use: power}
  - {use: aggregate, over: [channel], op: sum}
  - {use: whiten, averaged: 16}
outputs: [whiten])",
                                         samples.noise(8, 100, 3));
    double sum = 0;
    double squares = 0;
    for (Count bin = first_whitened_bin; bin < spectrum_bins; ++bin) {
        sum += results["whiten"].values[bin];
        squares += std::pow(results["whiten"].values[bin] - 1, 2);
    }
    CHECK(sum / spectrum_bins == doctest::Approx(1).epsilon(0.005));
    CHECK(16 * squares / spectrum_bins == doctest::Approx(1).epsilon(0.03));
}

TEST_CASE("harmonics needs no 'averaged' behind stages that leave the whitened powers as they are") {
    Samples samples(series_length, 1, 1, 1);
    add_tone(samples.noise(10, 0, 1), 0, 500, 0.2);
    const auto sigmas = [&](const std::string& between) {
        return run_pipeline("stages: [{use: fft, length: all}, {use: whiten}, " + between + "{use: harmonics}]",
                            samples)
            .tables.at("harmonics")
            .column("sigma");
    };
    REQUIRE(!sigmas("").empty());
    CHECK(sigmas("{use: map, expr: x}, ") == sigmas(""));
    CHECK_CONTAINS(error_of([&] { sigmas("{use: map, expr: 2 * x}, "); }), "'averaged'");
}

TEST_CASE("the noise of a sample and the sample rate hold for padded and selected spectra") {
    Samples samples(series_length - 100, 1, 1, 1);
    const Results results = run_pipeline(R"(
stages:
  - {use: fft, length: all, resize: pad}
  - {use: select, bin: {to: 4000}}
  - {use: whiten}
  - {use: harmonics}
outputs: [harmonics, {noise: whiten.noise}])",
                                         samples.noise(9, 0, 3));
    CHECK(results["noise"].values[0] == doctest::Approx(3).epsilon(0.03));
    CHECK(std::get<double>(results.tables.at("harmonics").attributes.at("sample_rate")) == doctest::Approx(1000));
}

}  // namespace skymill::test
