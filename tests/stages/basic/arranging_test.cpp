#include <doctest/doctest.h>

#include <cmath>
#include <numeric>

#include "core/error.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

/// Each value spells its own indices.
Samples numbered(Count times, Count beams, Count channels) {
    Samples samples(times, beams, 1, channels);
    for (Count i = 0; i < std::ssize(samples.values); ++i) {
        const Count number = i / channels / beams * 10'000 + i / channels % beams * 100 + i % channels;
        samples.values[i] = static_cast<float>(number);
    }
    return samples;
}

TEST_CASE("select takes lists and ranges, from the recording and from a stage") {
    const std::string choice =
        "{id: s, use: select, time: {from: 5 ms, to: 40}, beam: [3, 0], channel: {from: 1493 MHz, to: 1.498 GHz}}";
    for (const std::string& before : std::vector<std::string>{"", "{use: metrics, window: 1, metrics: [max]}, "}) {
        const Output out =
            run_pipeline(fmt::format("stages: [{}{}]", before, choice), numbered(50, 4, 10), {.block = 7})["s"];
        REQUIRE(out.shape() == std::vector<Count>{35, 2, 1, 5});
        CHECK(out.at({0, 0, 0, 0}) == 50303);
        CHECK(out.at({34, 1, 0, 4}) == 390007);
        CHECK(out.info.axis("time").at(0) == doctest::Approx(0.005));
        CHECK(out.info.axis("beam").coordinates() == std::vector<double>{3, 0});
        CHECK(out.info.axis("channel").at(0) == 1497);
    }
}

TEST_CASE("select takes listed times, and a falling range of channels") {
    const Output out =
        run_pipeline("stages: [{use: select, time: [9, 2, 30], channel: {from: 1498 MHz, to: 1496 MHz}}]",
                     numbered(50, 1, 10), {.block = 4})["select"];
    CHECK(out.values == std::vector<double>{90002, 90003, 20002, 20003, 300002, 300003});
}

TEST_CASE("select names what is not there") {
    const auto error = [](const std::string& choice) {
        return error_of([&] { run_pipeline("stages: [{use: select, " + choice + "}]", numbered(5, 4, 10)); });
    };
    CHECK_CONTAINS(error("beam: [4]"), "there is no beam 4; there are 4");
    CHECK_CONTAINS(error("channel: {from: 2 GHz}"), "go from 1500 to 1491 MHz");
    CHECK_CONTAINS(error("channel: {from: 2 s}"), "wrong unit");
    CHECK_CONTAINS(error("time: {from: 0.5}"), "add its unit");
    CHECK_CONTAINS(error("time: {form: 1}"), "did you mean 'from'?");
}

void check_sorted(const Samples& samples, const std::string& along, bool descending) {
    const std::string order = descending ? "descending" : "ascending";
    const Results results = run_pipeline(
        fmt::format("stages: [{{id: s, use: sort, along: {}, order: {}}}]", along, order), samples, {.block = 2});
    const Count channels = samples.info.row_size();
    const Count length = along == "time" ? samples.info.rows() : channels;
    const Count stride = along == "time" ? channels : 1;
    for (Count line = 0; line < std::ssize(samples.values) / length; ++line) {
        const Count first = along == "time" ? line : line * channels;
        const auto value = [&](Count i) { return samples.values[first + i * stride]; };
        std::vector<Count> expected(length);
        std::iota(expected.begin(), expected.end(), 0);
        std::ranges::stable_sort(expected, {}, [&](Count i) {
            return std::isnan(value(i)) ? INFINITY : descending ? -value(i) : value(i);
        });
        Count wrong = 0;
        for (Count rank = 0; rank < length; ++rank) {
            const double data = results["s/data"].values[first + rank * stride];
            const bool same = data == value(expected[rank]) || (std::isnan(data) && std::isnan(value(expected[rank])));
            wrong +=
                same && results["s/index"].values[first + rank * stride] == static_cast<double>(expected[rank]) ? 0 : 1;
        }
        CHECK(wrong == 0);
    }
}

TEST_CASE("sort is stable, with missing values last, for any length") {
    for (const Count length : {1, 7, 255, 256, 2049, 100'000}) {
        INFO(length);
        Samples samples(3, 1, 1, length);
        for (float& value : samples.noise(length, 0, 30).values) value = std::round(value);
        samples.values[length / 2] = NAN;
        check_sorted(samples, "channel", length % 2 == 0);
    }
    check_sorted(Samples(251, 1, 1, 3).noise(1), "time", true);
}

TEST_CASE("sort keeps the first few, with the axis that they index") {
    const Results results =
        run_pipeline("stages: [{id: s, use: sort, along: beam, order: descending, keep: 2}]", numbered(2, 7, 2));
    CHECK(results["s/data"].values == std::vector<double>{600, 601, 500, 501, 10600, 10601, 10500, 10501});
    CHECK(results["s/index"].info.axes[1].name == "rank");
    CHECK(results["s/index"].info.indexes.value_or(Axis{}).name == "beam");
}

}  // namespace
}  // namespace skymill::test
