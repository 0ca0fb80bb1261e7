#include <doctest/doctest.h>

#include "twin.h"

namespace skymill::test {
namespace {

Output there_and_back(const Samples& samples, const FftRequest& request, const RunSettings& settings = {}) {
    return run_pipeline(
        fmt::format("stages: [{}, {{id: back, use: fft, inverse: true}}]\noutputs: [back]", fft_entry(request)),
        samples, settings)["back"];
}

std::vector<double> widened(const Samples& samples) {
    return {samples.values.begin(), samples.values.end()};
}

}  // namespace

TEST_CASE("the inverse of windows that abut is the series again") {
    for (const bool complex : {false, true}) {
        for (const Count length : {1, 8, 13}) {
            const Samples samples = Samples(length * 7, 2, 1, 3, complex).noise(1, 1);
            for (const Count block : {0, 11}) {
                INFO(length, " points, complex ", complex, ", block ", block);
                const Output back = there_and_back(samples, {.length = length}, {.block = block});
                CHECK(back.shape() == std::vector<Count>{length * 7, 2, 1, 3});
                CHECK(back.info.axis("time").step == doctest::Approx(1e-3));
                CHECK(relative_rms(back.values, widened(samples)) < 1e-6);
            }
        }
    }
}

TEST_CASE("the inverse keeps double precision") {
    if (!device().info().doubles) return;
    const Samples samples = Samples(24, 1, 1, 2, true).noise(2);
    CHECK(relative_rms(there_and_back(samples, {.length = 8, .double_precision = true}).values, widened(samples)) <
          1e-12);
}

TEST_CASE("the inverse of windows that overlap keeps them apart, and a missing one missing") {
    Samples samples = Samples(14, 1, 1, 2).noise(3);
    for (Count time = 0; time < 14; ++time) samples.at(time, 0, 0, 1) = NAN;
    std::vector<double> expected;
    for (const Count start : {0, 3, 6}) {
        for (Count i = 0; i < 16; ++i) expected.push_back(samples.at(start + i % 8, 0, 0, i / 8));
    }
    const Output back = there_and_back(samples, {.length = 8, .step = 3});
    CHECK(back.shape() == std::vector<Count>{3, 1, 1, 2, 8});
    CHECK(relative_rms(back.values, expected) < 1e-6);
}

TEST_CASE("the inverse of a recording is NumPy's ifft of each window") {
    const Samples samples = Samples(8, 1, 1, 1, true).noise(4);
    Complexes scaled;
    for (Count i = 0; i < 16; i += 2) scaled.emplace_back(samples.values[i] / 8, samples.values[i + 1] / 8);
    for (const char* backend : {"clfft", "vkfft"}) {
        const auto pipeline = fmt::format(
            "stages: [{{id: back, use: fft, inverse: true, length: 8, backend: {}}}]\noutputs: [back]", backend);
        CHECK(relative_rms(run_pipeline(pipeline, samples)["back"].values, parts_of(dft(scaled, 1))) < 1e-6);
    }
}

TEST_CASE("an inverse refuses what it cannot undo") {
    const auto refuses = [](const std::string& entries, const char* message) {
        const auto pipeline = fmt::format("stages: [{{id: f, use: fft, length: 8}}, {}]\noutputs: [back]", entries);
        CHECK_THROWS_WITH(run_pipeline(pipeline, Samples(16, 1, 1, 1)), doctest::Contains(message));
    };
    refuses("{id: p, use: power}, {id: back, use: fft, inverse: true}", "complex spectra");
    refuses("{id: s, use: select, bin: {from: 1, to: 3}}, {id: back, use: fft, inverse: true}", "all 5 bins");
    refuses("{id: back, use: fft, inverse: true, taper: hann}", "no taper");
    refuses("{id: back, use: fft, inverse: true, length: 4}", "takes its length");
}

}  // namespace skymill::test
