#include <doctest/doctest.h>

#include <cmath>

#include "stages/pulsars/peaks.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

Results resampled(const Samples& samples, const std::string& most) {
    return run_pipeline("stages: [{use: accelerate, acceleration_max: " + most + "}]\noutputs: [accelerate]", samples);
}

}  // namespace

TEST_CASE("accelerate takes the sample nearest to each trial's clock") {
    constexpr Count length = 4099;
    Samples samples(length, 2, 1, 1);
    for (Count i = 0; i < 2 * length; ++i) samples.at(i % length, i / length, 0, 0) = static_cast<float>(i);
    const Output output = resampled(samples, "7e5")["accelerate"];
    const Axis& trials = output.info.axis("acceleration");
    REQUIRE(output.shape() == std::vector<Count>{7, 2, 1, 1, length});
    CHECK(trials.at(0) == doctest::Approx(-7e5));
    CHECK(trials.at(3) == 0);
    double worst = 0;
    for (Count trial = 0; trial < trials.length; ++trial) {
        for (Count i = 0; i < 2 * length; ++i) {
            const auto time = static_cast<double>(i % length);
            const double shift = trials.at(trial) * 1e-3 * time * (time - length) / (2 * light_speed);
            const double taken = output.at({trial, i / length, 0, 0, i % length});
            worst = std::max(worst, std::abs(taken - static_cast<double>(i) - shift));
        }
    }
    CHECK(worst < 0.5001);
}

TEST_CASE("accelerate passes its input on by default, and refuses an endless search") {
    Samples samples(4099, 1, 1, 1);
    const std::vector<float> values = samples.noise(1).values;
    CHECK(resampled(samples, "0")["accelerate"].values == std::vector<double>(values.begin(), values.end()));
    CHECK_CONTAINS(error_of([&] { resampled(samples, "1e12"); }), "too wide a search");
}

}  // namespace skymill::test
