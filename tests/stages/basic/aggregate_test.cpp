#include <doctest/doctest.h>

#include <cmath>
#include <numeric>

#include "core/error.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

std::vector<double> aggregate_twin(Samples& samples, const std::string& op, Count times, Count channels) {
    const Count beams = samples.info.axes[beam_axis].length;
    const Count columns = samples.info.axes[channel_axis].length / channels;
    std::vector<double> results;
    for (Count cell = 0; cell < samples.info.rows() / times * beams * columns; ++cell) {
        std::vector<double> values;
        for (Count i = 0; i < times * channels; ++i) {
            const float value = samples.at(cell / columns / beams * times + i / channels, cell / columns % beams, 0,
                                           cell % columns * channels + i % channels);
            if (!std::isnan(value)) values.push_back(value);
        }
        const double sum = std::accumulate(values.begin(), values.end(), 0.0);
        if (values.empty())
            results.push_back(NAN);
        else if (op == "min" || op == "max")
            results.push_back(op == "min" ? std::ranges::min(values) : std::ranges::max(values));
        else
            results.push_back(op == "sum" ? sum : sum / static_cast<double>(values.size()));
    }
    return results;
}

TEST_CASE("aggregate matches its twin for every operation, factor and block") {
    Samples samples(1031, 2, 1, 257);
    samples.noise(1, 3);
    for (Count t = 0; t < 300; ++t) samples.at(t, 0, 0, 0) = samples.at(t * 3, 1, 0, 5) = NAN;
    const std::vector<std::tuple<std::string, Count, Count>> cases{{"by: {time: 7}", 7, 1},
                                                                   {"by: {time: 255 ms}", 255, 1},
                                                                   {"by: {channel: 256}", 1, 256},
                                                                   {"by: {time: 3, channel: 5}", 3, 5},
                                                                   {"by: {time: 100, channel: 2}", 100, 2},
                                                                   {"over: [time]", 1031, 1},
                                                                   {"over: [time, channel]", 1031, 257},
                                                                   {"over: channel, by: {time: 100}", 100, 257},
                                                                   {"into: {time: 10}", 104, 1}};
    for (const std::string op : {"sum", "mean", "min", "max"}) {
        for (const auto& [settings, times, channels] : cases) {
            const std::vector<double> expected = aggregate_twin(samples, op, times, channels);
            for (const Count block : {0, 97}) {
                const std::string pipeline = fmt::format("stages: [{{use: aggregate, op: {}, {}}}]", op, settings);
                INFO(pipeline, " in blocks of ", block);
                CHECK(relative_rms(run_pipeline(pipeline, samples, {.block = block})["aggregate"].values, expected) <
                      2e-7);
            }
        }
    }
}

TEST_CASE("rows of a million values are reduced in place, at any block size") {
    const Count channels = 1 << 20;
    Samples samples = Samples(7, 1, 1, channels).noise(9);
    samples.at(1, 0, 0, 5) = NAN;
    for (Count time = 0; time < 7; ++time) samples.at(time, 0, 0, 6) = NAN;
    const auto means = [&](Count factor) {
        std::vector<double> sums(7 / factor * channels);
        std::vector<double> counts(sums.size());
        for (Count i = 0; i < 7 / factor * factor * channels; ++i) {
            if (std::isnan(samples.values[i])) continue;
            sums[i / channels / factor * channels + i % channels] += samples.values[i];
            ++counts[i / channels / factor * channels + i % channels];
        }
        for (std::size_t i = 0; i < sums.size(); ++i) sums[i] /= counts[i];
        return sums;
    };
    for (const Count block : {2, 7}) {
        const Results results = run_pipeline(R"(
            stages:
              - {id: threes, use: aggregate, from: input, by: {time: 3}, op: mean}
              - {id: whole, use: aggregate, from: input, over: [time], op: mean}
            outputs: [threes, whole])",
                                             samples, {.block = block});
        CHECK(relative_rms(results["threes"].values, means(3)) < 1e-6);
        CHECK(relative_rms(results["whole"].values, means(7)) < 1e-6);
    }
}

TEST_CASE("a long sum keeps its accuracy") {
    Samples samples(3'000'000, 1, 1, 1);
    std::ranges::fill(samples.values, 0.1F);
    const Results results = run_pipeline("stages: [{use: aggregate, over: time}]", samples, {.block = 3000});
    CHECK(results["aggregate"].values[0] == doctest::Approx(3e6 * 0.1F).epsilon(2e-7));
}

TEST_CASE("combined channels lie at their mean, and combined times at their start") {
    const StreamInfo info =
        run_pipeline("stages: [{use: aggregate, by: {time: 4, channel: 4}}]", Samples(9, 1, 1, 9))["aggregate"].info;
    CHECK(info.axis("channel").coordinates() == std::vector<double>{1498.5, 1494.5});
    CHECK(info.axis("time").coordinates() == std::vector<double>{0, 0.004});
    CHECK(info.observation.channel_width == -4);
}

TEST_CASE("a sum that overflows is infinite and reported, not missing") {
    Samples samples(100, 1, 1, 1);
    std::ranges::fill(samples.values, 1e38F);
    const Results results = run_pipeline("stages: [{use: aggregate, over: time}]", samples);
    CHECK(std::isinf(results["aggregate"].values[0]));
    CHECK(results.warnings.size() == 1);
}

TEST_CASE("complex values are summed, but have no maximum") {
    Samples samples(4, 1, 1, 1, true);
    samples.values = {1, 2, 3, 4, NAN, 1, 5, 6};
    CHECK(run_pipeline("stages: [{use: aggregate, over: time}]", samples)["aggregate"].values ==
          std::vector<double>{9, 12});
    CHECK_CONTAINS(error_of([&] { run_pipeline("stages: [{use: aggregate, over: time, op: max}]", samples); }),
                   "'power'");
}

}  // namespace
}  // namespace skymill::test
