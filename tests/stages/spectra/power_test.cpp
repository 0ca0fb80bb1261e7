#include <doctest/doctest.h>

#include "stages/basic/aggregate.h"
#include "twin.h"

namespace skymill::test {
namespace {

/// The power of `request`, summed as `how` says.
Results summed_power(const Samples& samples, const FftRequest& request, const std::string& how,
                     const RunSettings& settings = {}) {
    return run_pipeline(
        fmt::format("stages: [{}, {{id: power, use: power}}, {{id: sum, use: aggregate, op: sum, {}}}]\noutputs: [sum]",
                    fft_entry(request), how),
        samples, settings);
}

}  // namespace

TEST_CASE("power is the squared magnitude of real and complex values") {
    for (const bool complex : {false, true}) {
        for (const Count channels : {1, 31, 255, 257}) {
            Samples samples = Samples(3, 1, 1, channels, complex).noise(1);
            samples.at(1, 0, 0, 0) = NAN;
            std::vector<double> expected(3 * channels);
            for (std::size_t i = 0; i < samples.values.size(); ++i)
                expected[complex ? i / 2 : i] += std::norm(double{samples.values[i]});
            CHECK(relative_rms(run_pipeline("stages: [{id: p, use: power}]\noutputs: [p]", samples)["p"].values,
                               expected) < 1e-6);
        }
    }
}

TEST_CASE("power is the same whether or not the spectra are stored") {
    const FftRequest request{.length = 256, .step = 100, .detrend = true};
    const Samples samples = samples_with_gaps(request, false);
    const Results results = run_pipeline(fmt::format(R"(
stages: [{}, {{id: direct, use: power}}, {{id: copy, use: select, from: spectra, channel: [3, 2, 1, 0]}},
         {{id: squared, use: power}}, {{id: stored, use: select, channel: [3, 2, 1, 0]}}]
outputs: [direct, stored])",
                                                     fft_entry(request)),
                                         samples);
    const auto expected = twin_power(twin_spectra(samples, request), 4 * 129, 1);
    CHECK(relative_rms(results["direct"].values, expected) < 2e-6);
    CHECK(relative_rms(results["stored"].values, expected) < 2e-6);
}

TEST_CASE("a sum over time has every window, at any block size") {
    for (const Count length : {16, 256}) {
        const FftRequest request{.length = length, .step = length / 4, .detrend = true};
        const Samples samples = samples_with_gaps(request, false);
        const auto expected = twin_power(twin_spectra(samples, request), 4 * (length / 2 + 1), 17);
        for (const RunSettings& settings :
             std::vector<RunSettings>{{}, {.block = 33}, {.block = 700}, {.as_pipe = true}, {.as_gpu = true}}) {
            INFO(length, " points, block ", settings.block);
            CHECK(relative_rms(summed_power(samples, request, "over: [time]", settings)["sum"].values, expected) <
                  2e-6);
        }
    }
}

TEST_CASE("sums of so many windows drop a remainder, however nearly whole") {
    for (const Count length : {16, 256}) {
        const FftRequest request{.length = length, .step = length / 2, .taper = Taper::hann};
        const Samples samples = Samples(length * 30, 2, 1, 1).noise(2);
        const Complexes spectra = twin_spectra(samples, request);
        for (const Count factor : {2, 17, 20, 30}) {
            auto expected = twin_power(spectra, length + 2, factor);
            expected.resize(59 / factor * (length + 2));
            for (const RunSettings& settings : std::vector<RunSettings>{{}, {.block = 301}, {.as_pipe = true}}) {
                INFO(length, " points, factor ", factor, ", block ", settings.block);
                const Output sums =
                    summed_power(samples, request, fmt::format("by: {{time: {}}}", factor), settings)["sum"];
                CHECK(relative_rms(sums.values, expected) < 2e-6);
                CHECK(sums.info.axis("time").step == doctest::Approx(0.0005 * factor * length));
            }
        }
    }
}

TEST_CASE("the planner sums power straight from the samples") {
    Graph graph(Samples(100000, 1, 1, 1).info);
    const StreamId power = add_power(graph, add_fft(graph, graph.input(), {.length = 2048}));
    const StreamId sums = add_aggregate(graph, power, Reduction::sum, {{"time", 4}});
    CHECK(graph.info(sums).rows() == 12);
    CHECK(graph.is_source(graph.producer(sums)->contract.inputs[0].stream));
}

TEST_CASE("power too large for its type is reported") {
    const Samples samples = Samples(256, 1, 1, 1).noise(3, 0, 1e19F);
    for (const Count length : {16, 256}) {
        const Results results = summed_power(samples, {.length = length}, "over: [time]");
        REQUIRE_FALSE(results.warnings.empty());
        CHECK(results.warnings[0].find("overflow") != std::string::npos);
        CHECK(std::ranges::none_of(results["sum"].values, [](double sum) { return std::isnan(sum); }));
    }
}

}  // namespace skymill::test
