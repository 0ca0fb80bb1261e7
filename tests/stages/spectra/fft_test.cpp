#include <doctest/doctest.h>

#include <numbers>
#include <utility>

#include "core/file.h"
#include "support/files.h"
#include "twin.h"

namespace skymill::test {
namespace {

constexpr std::array both_libraries{FftBackend::clfft, FftBackend::vkfft};

std::string only(const std::string& entry) {
    return fmt::format("stages: [{}]\noutputs: [spectra]", entry);
}

Output spectra_of(const Samples& samples, const FftRequest& request, const RunSettings& settings = {}) {
    return run_pipeline(only(fft_entry(request)), samples, settings)["spectra"];
}

void check_spectra(const Samples& samples, const FftRequest& request, const RunSettings& settings = {}) {
    INFO(fft_entry(request), ", complex ", samples.info.samples.complex, ", block ", settings.block);
    CHECK(relative_rms(spectra_of(samples, request, settings).values, parts_of(twin_spectra(samples, request))) <
          (request.double_precision.value_or(false) ? 1e-12 : 2e-6));
}

}  // namespace

TEST_CASE("fft matches the twin at awkward lengths") {
    for (const Count length : {1, 2, 13, 255, 257}) {
        check_spectra(Samples(3 * length + 1, 2, 1, 3).noise(1, 0.1F), {.length = length});
    }
    check_spectra(Samples(3, 1, 1, 2, true).noise(1), {.length = 1});
    check_spectra(Samples(600, 1, 1, 2, true).noise(1), {.length = 257});
}

TEST_CASE("fft matches the twin for awkward counts of series") {
    for (const Count series : {1, 31, 255, 257}) check_spectra(Samples(40, 1, 1, series).noise(2), {.length = 16});
}

TEST_CASE("both libraries match the twin on each side of 4096 points") {
    for (const FftBackend backend : both_libraries) {
        for (const Count length : {2048, 16384}) {
            check_spectra(Samples(length * 2, 1, 1, 3).noise(3, 0.01F),
                          {.length = length, .step = length / 2, .backend = backend});
        }
    }
}

TEST_CASE("a loud series does not leak into its neighbour") {
    Samples samples = Samples(2048, 1, 1, 2).noise(4);
    for (Count time = 0; time < 2048; ++time) samples.at(time, 0, 0, 0) *= 1e9F;
    for (const FftBackend backend : {FftBackend::automatic, FftBackend::clfft, FftBackend::vkfft}) {
        const FftRequest request{.length = 2048, .backend = backend};
        const auto values = spectra_of(samples, request).values;
        const auto expected = parts_of(twin_spectra(samples, request));
        CHECK(relative_rms({values.end() - 2050, values.end()}, {expected.end() - 2050, expected.end()}) < 2e-6);
    }
}

TEST_CASE("spectra do not depend on the block, the memory or a pipe, and two runs agree") {
    const Samples samples = Samples(3000, 3, 1, 2).noise(5, 0.1F);
    for (const Count step : {37, 256, 300}) {
        const FftRequest request{.length = 256, .step = step};
        for (const Count block : {0, 100, 257, 1111}) check_spectra(samples, request, {.block = block});
        check_spectra(samples, request, {.as_pipe = true});
        check_spectra(samples, request, {.block = 257, .as_gpu = true});
        CHECK(spectra_of(samples, request).values == spectra_of(samples, request).values);
    }
    check_spectra(samples, {.length = 256, .step = 128}, {.memory = 1 << 20});
}

TEST_CASE("more windows than a library does at a time") {
    check_spectra(Samples(70000, 1, 1, 1).noise(6), {.length = 16, .step = 2});
}

TEST_CASE("fft fills missing samples, detrends and tapers") {
    for (const bool complex : {false, true}) {
        for (FftRequest request : every_taper_and_detrend(complex ? 8 : 2048)) {
            for (const FftBackend backend : both_libraries) {
                request.backend = backend;
                check_spectra(samples_with_gaps(request, complex), request);
            }
        }
    }
    const FftRequest long_window{.length = 16384, .detrend = true, .backend = FftBackend::vkfft};
    check_spectra(samples_with_gaps(long_window, false), long_window);
}

TEST_CASE("a large mean leaves the other bins alone, and detrending makes bin 0 exactly 0") {
    const Samples samples = Samples(2048, 1, 1, 1).noise(7, 1e5F);
    for (const FftBackend backend : {FftBackend::automatic, FftBackend::clfft, FftBackend::vkfft}) {
        const FftRequest request{.length = 2048, .detrend = true, .backend = backend};
        check_spectra(samples, request);
        const Output detrended = spectra_of(samples, request);
        CHECK(detrended.complex_at({0, 0, 0, 0, 0}) == 0.0);
        const auto plain = spectra_of(samples, {.length = 2048, .backend = backend}).values;
        CHECK(plain[0] == doctest::Approx(2048e5).epsilon(1e-5));
        CHECK(std::ranges::equal(std::span(plain).subspan(1), std::span(detrended.values).subspan(1)));
    }
}

TEST_CASE("eight complex points, worked by hand, come in rising frequency") {
    // 1, 1, 1, 1, 0, 0, 0, 0 gives 4 at zero, nothing at even k, and 1 - i cot(pi k / 8) at odd k; 2i at the start adds
    // 2i to every bin.
    Samples samples(8, 1, 1, 1, true);
    samples.values = {1, 2, 1, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    constexpr double root2 = std::numbers::sqrt2;
    const Complexes expected{{0, 2}, {1, 1 + root2}, {0, 2}, {1, 3 + root2},
                             {4, 2}, {1, 1 - root2}, {0, 2}, {1, 3 - root2}};
    for (const FftBackend backend : both_libraries) {
        const Output spectra = spectra_of(samples, {.length = 8, .backend = backend});
        CHECK(relative_rms(spectra.values, parts_of(expected)) < 1e-6);
        CHECK(spectra.info.axis("bin").coordinates() == std::vector<double>{-500, -375, -250, -125, 0, 125, 250, 375});
    }
}

TEST_CASE("the axes give each window's start and each bin's frequency") {
    const Samples samples(50, 2, 1, 3);
    const Output spectra = run_pipeline(only("{id: spectra, use: fft, length: 16 ms, step: 50%}"), samples)["spectra"];
    CHECK(spectra.shape() == std::vector<Count>{5, 2, 1, 3, 9});
    CHECK(spectra.info.axis("time").at(3) == doctest::Approx(0.024));
    CHECK(spectra.info.axis("bin").at(8) == doctest::Approx(500));
    CHECK(spectra.info.axis("bin").unit == "Hz");
}

TEST_CASE("double precision is within 1e-12") {
    if (!device().info().doubles) {
        CHECK_THROWS_WITH(spectra_of(Samples(8, 1, 1, 1), {.length = 8, .double_precision = true}),
                          doctest::Contains("no double precision"));
        return;
    }
    for (const FftBackend backend : both_libraries) {
        const FftRequest request{
            .length = 8, .taper = Taper::hann, .detrend = true, .double_precision = true, .backend = backend};
        check_spectra(samples_with_gaps(request, true), request);
    }
    check_spectra(Samples(65536, 1, 1, 2, true).noise(8), {.length = 65536, .double_precision = true});
    check_spectra(Samples(40, 1, 1, 2).noise(8), {.length = 16, .double_precision = true});
}

TEST_CASE("'all' is one window of the whole series, which may be resized to a fast length") {
    check_spectra(Samples(257, 2, 1, 2).noise(9), {}, {.block = 100});
    for (const auto& [resize, length] : {std::pair{"pad", 2001}, {"cut", 2100}}) {
        const Samples samples = Samples(length, 1, 1, 2).noise(9, 0.1F);
        const auto results =
            run_pipeline(only(fmt::format("{{id: spectra, use: fft, length: all, resize: {}}}", resize)), samples);
        CHECK(relative_rms(results["spectra"].values, parts_of(twin_spectra(samples, {.points = 2048}))) < 2e-6);
    }
    CHECK_THROWS_WITH(spectra_of(Samples(64, 1, 1, 1), {}, {.as_pipe = true}), doctest::Contains("pipe"));
}

TEST_CASE("tones land in their bins at 2^24 points, and Parseval's sum is right") {
    constexpr Count length = 1 << 24;
    constexpr std::array<Count, 3> bins{3, 5000011, length / 2 - 1};
    Samples samples(length, 1, 1, 1);
    for (const Count bin : bins) {
        const auto turn = std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(bin) / length);
        std::complex<double> tone = 1;
        for (float& value : samples.values) value += static_cast<float>(std::exchange(tone, tone * turn).real());
    }
    const auto power =
        run_pipeline("stages: [{use: fft, id: f, length: all}, {use: power, id: p}]\noutputs: [p]", samples)["p"]
            .values;
    constexpr double tone_power = 0.25 * length * length;
    for (const Count bin : bins) CHECK(power[bin] == doctest::Approx(tone_power).epsilon(1e-5));
    double energy = 0;
    for (const double value : samples.values) energy += value * value;
    double total = 0;
    for (const double value : power) total += value;
    CHECK(2 * total / length == doctest::Approx(energy).epsilon(1e-5));
    CHECK(total - power[bins[0]] - power[bins[1]] - power[bins[2]] < 1e-10 * total);
}

TEST_CASE("a length that clFFT lacks goes to VkFFT, with a warning") {
    const Samples samples = Samples(257, 1, 1, 1).noise(10);
    const FftRequest request{.length = 257, .backend = FftBackend::clfft};
    const Results results = run_pipeline(only(fft_entry(request)), samples);
    CHECK(relative_rms(results["spectra"].values, parts_of(twin_spectra(samples, request))) < 2e-6);
    REQUIRE(results.warnings.size() == 1);
    CHECK(results.warnings[0].find("clFFT cannot transform 257 points") != std::string::npos);
}

TEST_CASE("a length that no back end has is refused, with the nearest that work") {
    RecordingInfo recording = Samples(1, 1, 1, 1).info;
    recording.axes[time_axis].length = Count{1} << 32;
    Graph graph(recording);
    CHECK_THROWS_WITH(add_fft(graph, graph.input(), {.length = 100000007}),
                      doctest::Contains("works is 88080384, or 100663296"));
    CHECK_THROWS_WITH(add_fft(graph, graph.input(), {.length = 1 << 30}), doctest::Contains("works is 268435456"));
}

TEST_CASE("fft names what is wrong with its settings") {
    const Samples samples(64, 1, 1, 1);
    const auto refuses = [&](const std::string& entries, const char* message) {
        CHECK_THROWS_WITH(run_pipeline(only(entries), samples), doctest::Contains(message));
    };
    refuses("{id: spectra, use: fft}", "needs a 'length'");
    refuses("{id: spectra, use: fft, length: 128}", "--set");
    refuses("{id: first, use: fft, length: 8}, {id: spectra, use: fft, length: 4}", "inverse: true");
    refuses("{id: some, use: select, time: [0, 1, 5, 6]}, {id: spectra, use: fft, length: 2}", "evenly spaced");
}

TEST_CASE("the transform of a pulsar's series matches PRESTO's" * doctest::skip(no_recordings())) {
    const std::string bytes = read_text_file(recording("presto/GBT_J1807-0847.fft"));
    std::vector<float> presto(131072);
    REQUIRE(bytes.size() == presto.size() * sizeof(float));
    std::memcpy(presto.data(), bytes.data(), bytes.size());
    for (const FftBackend backend : both_libraries) {
        const auto results = run_pipeline(only(fft_entry({.length = 131072, .backend = backend})),
                                          recording("presto/GBT_J1807-0847.dat"));
        const auto& values = results["spectra"].values;
        CHECK(relative_rms({values.begin() + 2, values.end() - 2}, {presto.begin() + 2, presto.end()}) < 5e-5);
    }
}

}  // namespace skymill::test
