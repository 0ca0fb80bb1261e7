#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "core/error.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

/// Fan-out, overlapping and skipping windows, running sums, two crops, inputs of unequal delay and both layouts.
constexpr const char* streaming_graph = R"(
stages:
  - {id: late,   use: select, from: input, time: {from: 37}}
  - {id: wide,   use: metrics, window: 50, step: 20, metrics: [median, max]}
  - {id: narrow, use: metrics, from: late, window: 7, step: 20, metrics: [median, max]}
  - {id: both,   use: map, from: [wide.max, narrow.median], expr: x - y}
  - {id: dumps,  use: aggregate, by: {time: 70}, op: mean}
  - {id: crop,   use: select, from: input, time: {to: 2500}, channel: {from: 1, to: 6}}
  - {id: total,  use: aggregate, over: [time, channel]}
  - {id: best,   use: sort, along: beam}
  - {id: middle, use: select, from: wide.median, time: {from: 3, to: 40}}
outputs: [wide, both, dumps, total, best, middle]
)";

/// The middle stage needs a whole series of what the first makes, and the last needs all of the middle's beams.
constexpr const char* storing_graph = R"(
stages:
  - {id: halved, use: aggregate, by: {time: 2}}
  - {id: ranked, use: sort, along: time, keep: 100}
  - {id: summed, use: aggregate, from: ranked.data, over: [beam, channel]}
outputs: [ranked, summed]
)";

void check_same(const Results& results, const Results& reference) {
    REQUIRE(results.streams.size() == reference.streams.size());
    for (const auto& entry : reference.streams) {
        INFO(entry.first);
        CHECK(results[entry.first].shape() == entry.second.shape());
        CHECK(relative_rms(results[entry.first].values, entry.second.values) < 1e-6);
    }
    CHECK(results.attributes == reference.attributes);
}

Samples with_gaps(Count times, unsigned seed) {
    Samples samples(times, 5, 1, 7);
    samples.noise(seed, 10);
    for (std::size_t i = seed; i < samples.values.size(); i += 1009) samples.values[i] = NAN;
    return samples;
}

TEST_CASE("any block size and any budget give the same result") {
    std::mt19937 random(1);
    const auto spread = [&](double low, double high) {
        return static_cast<Count>(std::exp(std::uniform_real_distribution(std::log(low), std::log(high))(random)));
    };
    Count most_tiles = 0;
    Count most_passes = 0;
    for (unsigned trial = 0; trial < 24; ++trial) {
        const char* pipeline = trial % 2 == 0 ? streaming_graph : storing_graph;
        const Samples samples = with_gaps(spread(1500, 4000), trial);
        const RunSettings settings =
            trial % 4 < 2 ? RunSettings{.block = spread(3, 5000)} : RunSettings{.memory = spread(4e4, 1e6)};
        INFO("trial ", trial, ": ", samples.info.rows(), " rows, block ", settings.block, ", memory ", settings.memory);
        const Results results = run_pipeline(pipeline, samples, settings);
        check_same(results, run_pipeline(pipeline, samples));
        most_tiles = std::max(most_tiles, results.most_tiles);
        most_passes = std::max(most_passes, results.passes);
    }
    CHECK(most_tiles > 1);
    CHECK(most_passes > 2);
}

TEST_CASE("a pipe gives what the file gives") {
    const Samples samples = with_gaps(3000, 1);
    const Results file = run_pipeline(streaming_graph, samples);
    for (const Count block : {0, 13, 1000})
        check_same(run_pipeline(streaming_graph, samples, {.block = block, .as_pipe = true}), file);
}

TEST_CASE("two runs agree bit for bit") {
    const Samples samples = Samples(9000, 3, 1, 5).noise(2, 100);
    const Results first = run_pipeline("survey", samples, {.block = 2500, .sets = {"window=800"}});
    const Results second = run_pipeline("survey", samples, {.block = 2500, .sets = {"window=800"}});
    for (const auto& [name, output] : first.streams) CHECK(second[name].values == output.values);
    check_same(run_pipeline("survey", samples, {.memory = 1'500'000, .sets = {"window=800"}}), first);
}

TEST_CASE("samples are counted as read, used and missing") {
    Samples samples(1050, 2, 1, 3);
    samples.at(0, 0, 0, 0) = NAN;
    samples.at(1049, 1, 0, 2) = -INFINITY;
    const Attributes counts =
        run_pipeline("stages: [{use: aggregate, by: {time: 100}}]", samples, {.block = 64}).attributes;
    CHECK(counts ==
          Attributes{{"samples_read", Count{1050}}, {"samples_used", Count{1000}}, {"samples_missing", Count{2}}});
}

TEST_CASE("a missing sample that two crops share is counted once") {
    constexpr const char* crops = R"(
stages:
  - {id: early, use: select, from: input, time: {to: 700}, channel: {to: 5}}
  - {id: first, use: aggregate, by: {time: 10}}
  - {id: late,  use: select, from: input, time: {from: 300}, beam: {from: 1}, channel: {from: 3}}
  - {id: last,  use: metrics, window: 50, step: 20, metrics: [median, max]}
outputs: [early, first, late, last]
)";
    Samples samples = Samples(1000, 5, 1, 7).noise(1, 10);
    samples.at(10, 0, 0, 0) = samples.at(999, 4, 0, 6) = samples.at(400, 2, 0, 6) = NAN;  // In one crop.
    samples.at(300, 1, 0, 3) = samples.at(699, 4, 0, 4) = NAN;                            // In both.
    samples.at(800, 0, 0, 4) = NAN;                                                       // In neither.
    const Results alone = run_pipeline(crops, samples, {.sets = {"early.time={to: 300}"}});
    for (const RunSettings& settings :
         {RunSettings{}, RunSettings{.block = 64}, RunSettings{.memory = 40'000}, RunSettings{.as_pipe = true}}) {
        const Results results = run_pipeline(crops, samples, settings);
        CHECK(results.attributes.at("samples_missing") == Value(Count{5}));
        for (const char* name : {"late", "last/max"})
            CHECK(relative_rms(results[name].values, alone[name].values) == 0);
    }
}

TEST_CASE("a later pass over more of the recording does not lose the count of missing samples") {
    constexpr const char* search = R"(
stages:
  - {id: part,    use: select, from: input, channel: {from: 1}}
  - {id: series,  use: dedisperse, dm_min: 0, dm_max: 10}
  - {id: bursts,  use: single_pulse, threshold: 1000}
  - {id: cutouts, use: cutouts, from: [bursts, input]}
)";
    Samples samples = Samples(3000, 1, 1, 8).noise(1);
    samples.at(1500, 0, 0, 4) = NAN;
    CHECK(run_pipeline(search, samples).attributes.at("samples_missing") == Value(Count{1}));
}

TEST_CASE("the samples between two crops are read, but not used") {
    constexpr const char* ends = R"(
stages:
  - {id: head, use: select, from: input, time: {to: 100}}
  - {id: tail, use: select, from: input, time: {from: 950}}
outputs: [head, tail]
)";
    CHECK(run_pipeline(ends, Samples(1000, 1, 1, 2)).attributes ==
          Attributes{{"samples_read", Count{1000}}, {"samples_used", Count{150}}, {"samples_missing", Count{0}}});
}

TEST_CASE("a pipe too short for one output warns of it") {
    constexpr const char* two = R"(
stages:
  - {id: quick, use: aggregate, by: {time: 10}}
  - {id: slow,  use: aggregate, from: input, by: {time: 100}}
outputs: [quick, slow]
)";
    const Results results = run_pipeline(two, Samples(99, 1, 1, 1), {.as_pipe = true});
    REQUIRE(results.warnings.size() == 1);
    CHECK_CONTAINS(results.warnings[0], "too soon for 'slow'");
}

TEST_CASE("a pipe too short for any output fails") {
    const auto run = [] {
        run_pipeline("stages: [{use: aggregate, by: {time: 100}}]", Samples(99, 1, 1, 1), {.as_pipe = true});
    };
    CHECK_CONTAINS(error_of(run), "ended after 99 samples");
}

}  // namespace
}  // namespace skymill::test
