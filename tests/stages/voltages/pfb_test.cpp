#include <doctest/doctest.h>

#include <numbers>

#include "stages/voltages/signals.h"
#include "support/dft.h"
#include "support/program.h"

namespace skymill::test {
namespace {

using std::numbers::pi;

/// A sinc times a Hamming taper.
std::vector<double> prototype(Count length, Count taps, double width = 1) {
    std::vector<double> filter;
    for (Count n = 0; n < length * taps; ++n) {
        const double place = static_cast<double>(n) / static_cast<double>(length * taps);
        const double x = pi * width * static_cast<double>(taps) * (place - 0.5);
        filter.push_back((x == 0 ? 1 : std::sin(x) / x) * (0.54 - 0.46 * std::cos(2 * pi * place)));
    }
    return filter;
}

/// The filter's response at `cycles` per sample to `values`, by the definition.
std::complex<double> response(const std::vector<double>& filter, const Complexes& values, double cycles) {
    std::complex<double> sum;
    for (std::size_t n = 0; n < filter.size(); ++n) {
        sum += filter[n] * values[n] * std::polar(1.0, -2 * pi * cycles * static_cast<double>(n));
    }
    return sum;
}

std::vector<double> twin_pfb(Samples& samples, Count length, const std::vector<double>& filter) {
    const bool complex = samples.info.samples.complex;
    Complexes spectra;
    for (Count start = 0; start + std::ssize(filter) <= samples.info.rows(); start += length) {
        for (Count beam = 0; beam < samples.info.row_size(); ++beam) {
            Complexes window;
            for (Count n = 0; n < std::ssize(filter); ++n) window.push_back(sample_at(samples, start + n, {beam}));
            for (Count bin = complex ? -(length / 2) : 0; bin <= (complex ? length - 1 : length) / 2; ++bin) {
                spectra.push_back(response(filter, window, static_cast<double>(bin) / static_cast<double>(length)));
            }
        }
    }
    return parts_of(spectra);
}

TEST_CASE("pfb agrees with its definition, at any block size and from a pipe") {
    for (const bool complex : {false, true}) {
        for (const Count taps : {1, 3, 8}) {
            CAPTURE(complex);
            CAPTURE(taps);
            const Count length = complex ? 64 : 128;
            Samples samples = voltages(length * 11 + 5, 3, 1, 1, complex).noise(1);
            const auto expected = twin_pfb(samples, length, prototype(length, taps, 0.9));
            const auto pipeline =
                chain(fmt::format("{{id: out, use: pfb, length: {}, taps: {}, width: 0.9}}", length, taps));
            for (const RunSettings& settings : {RunSettings{}, {.block = 37}, {.block = 200, .as_pipe = true}}) {
                const Output out = run_pipeline(pipeline, samples, settings)["out"];
                CHECK(relative_rms(out.values, expected) < 1e-5);
                CHECK(out.info.axis("time").step == doctest::Approx(1e-6 * static_cast<double>(length)).scale(0));
            }
        }
    }
}

TEST_CASE("pfb in double precision is within 1e-12") {
    Samples samples = voltages(64 * 6, 1, 1, 1, true).noise(2);
    const auto run = [&] { return run_pipeline(chain("{id: out, use: pfb, length: 64, precision: double}"), samples); };
    if (device().info().doubles) {
        CHECK(relative_rms(run()["out"].values, twin_pfb(samples, 64, prototype(64, 4))) < 1e-12);
    } else {
        CHECK_CONTAINS(error_of(run), "no double precision");
    }
}

TEST_CASE("a tone leaks from its channel as the filter's theory says") {
    const Count length = 64;
    const std::vector<double> offsets{0, 0.25, 0.5, 0.75, 1, 1.5, 2.3, 7.5};
    Samples samples = voltages(length * 8, std::ssize(offsets), 1, 1, true);
    for (Count i = 0; i < std::ssize(offsets); ++i) add_tone(samples, {i}, (5 + offsets[i]) / length);
    const Results results = run_pipeline(R"(
        stages:
          - {use: pfb, from: input, length: 64, taps: 8}
          - {id: filtered, use: power}
          - {use: fft, from: input, length: 64}
          - {id: plain, use: power}
        outputs: [filtered, plain])",
                                         samples);
    const auto decibels = [&](const char* name, Count i) {
        return 10 * std::log10(results[name].at({0, i, 0, 0, length / 2 + 5}) / (length * length));
    };
    for (Count i = 0; i < std::ssize(offsets); ++i) {
        const auto theory = response(prototype(length, 8), Complexes(length * 8, 1), offsets[i] / length);
        CHECK(std::abs(decibels("filtered", i) - 20 * std::log10(std::abs(theory) / length)) < 0.05);
        if (offsets[i] >= 0.75) CHECK(decibels("filtered", i) < -50);
    }
    // Flat across the middle of the channel and half the amplitude at its edge, where a plain transform is a sinc.
    CHECK(std::abs(decibels("filtered", 1)) < 0.05);
    CHECK(std::abs(decibels("filtered", 2) + 6.02) < 0.05);
    CHECK(std::abs(decibels("plain", 5) + 13.46) < 0.05);
}

TEST_CASE("in pfb a missing sample takes its window's mean, and a window of nothing else is missing") {
    Samples whole = voltages(128 * 8, 1, 1, 1, false).noise(3, 100, 0);
    Samples holed = whole;
    holed.at(200, 0, 0, 0) = NAN;
    for (Count time = 512; time < 1024; ++time) holed.at(time, 0, 0, 0) = NAN;
    auto expected = twin_pfb(whole, 128, prototype(128, 4));
    std::fill(expected.end() - 2 * 65, expected.end(), NAN);
    CHECK(relative_rms(run_pipeline(chain("{id: out, use: pfb, length: 128}"), holed)["out"].values, expected) < 1e-5);
}

TEST_CASE("a recording too short for the taps names a length that works") {
    CHECK_CONTAINS(
        error_of([] { run_pipeline(chain("{id: out, use: pfb, length: 256}"), voltages(600, 1, 1, 1, true)); }),
        "--set out.length=128");
}

}  // namespace
}  // namespace skymill::test
