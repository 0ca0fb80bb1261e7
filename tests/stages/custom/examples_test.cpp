#include <doctest/doctest.h>

#include <cmath>

#include "core/file.h"
#include "io/result/result_reader.h"
#include "support/files.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {

TEST_CASE("the example clip cuts a spike down to three times the noise") {
    Samples samples(7, 1, 1, 1);
    samples.values = {10, 11, 9, 1000, NAN, 12, 8};
    const Results results = run_pipeline(source_file("examples/clip.yaml"), samples);
    const double noise = 1.4826 * 1.5;
    CHECK(relative_rms(results["clipped"].values,
                       {-0.5 / noise, 0.5 / noise, -1.5 / noise, 3, NAN, 1.5 / noise, -2.5 / noise}) < 1e-6);
}

TEST_CASE("the example smooth turns an impulse into an exponential, across blocks") {
    Samples samples(100, 1, 1, 2);
    std::ranges::fill(samples.values, 5);
    samples.at(40, 0, 0, 1) += 1;
    const Results results = run_pipeline(source_file("examples/smooth.yaml"), samples, {.block = 7});
    const double first_weight = (1 - std::exp(-0.25)) / (1 - std::exp(-0.25 * 21));
    std::vector<double> expected(200, 5);
    for (int age = 0; age <= 20; ++age) expected[2 * (40 + age) + 1] += first_weight * std::exp(-0.25 * age);
    CHECK(relative_rms(results["smoothed"].values, expected) < 1e-6);
}

TEST_CASE("the example centroid finds the weighted frequency") {
    Samples samples(2, 1, 1, 131);
    samples.at(0, 0, 0, 130) = 4;
    samples.at(1, 0, 0, 10) = 3;
    samples.at(1, 0, 0, 90) = 1;
    samples.at(1, 0, 0, 5) = NAN;
    const Results results = run_pipeline(source_file("examples/centroid.yaml"), samples);
    CHECK(results["centroid"].shape() == std::vector<Count>{2, 1, 1});
    CHECK(relative_rms(results["centroid"].values, {1370, 1470}) < 1e-7);
}

TEST_CASE("the example level subtracts the median, with the built-in sort") {
    Samples samples(2, 1, 1, 101);
    std::vector<double> expected(202, NAN);
    for (Count channel = 0; channel < 101; ++channel) {
        const auto value = static_cast<float>(channel * 37 % 101);
        samples.at(0, 0, 0, channel) = value == 100 ? NAN : value;
        samples.at(1, 0, 0, channel) = NAN;
        if (value < 100) expected[channel] = value - 49.5;
    }
    CHECK(relative_rms(run_pipeline(source_file("examples/level.yaml"), samples)["levelled"].values, expected) == 0);
}

TEST_CASE("the example program runs a batch with its own stage") {
    const TemporaryFolder folder;
    write_text_file(folder / "ramp.dat", std::string("\1\2\4\x08\x10\x20\x40\x41"));
    write_text_file(folder / "p.yaml", "input: {format: raw, type: uint8, tsamp: 10 ms}\n" +
                                           read_text_file(source_file("examples/own_program/difference.yaml")));
    const ProgramRun run = run_shell(fmt::format(
        "cd {} && \"$(dirname \"$SKYMILL\")/tests/own_program\" p.yaml . ramp.dat", shell_word(folder.path())));
    INFO(run.err);
    REQUIRE(run.status == 0);
    CHECK(ResultReader(folder / "ramp.dat.p.h5").values("change") == std::vector<double>{31, 62, 61});
}

TEST_CASE("the tutorial shows the examples as they are") {
    const std::string tutorial = read_text_file(source_file("docs/adding-a-stage.md"));
    for (const std::string name : {"clip.cl", "smooth.cl", "centroid.cl"}) {
        INFO(name);
        CHECK(contains(tutorial, read_text_file(source_file("examples/" + name))));
    }
}

}  // namespace skymill::test
