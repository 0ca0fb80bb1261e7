#include <doctest/doctest.h>

#include "pipeline/wire.h"
#include "planner/plan.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

RecordingInfo recording_of(Count times, Count beams, Count channels) {
    RecordingInfo info = Samples(1, beams, 1, channels).info;
    info.axes[time_axis].length = times;
    return info;
}

TEST_CASE("a plan keeps to its budget, and its memory does not grow with the recording") {
    const Pipeline survey = load_pipeline("survey", {"window=800"});
    const Limits limits{.memory = 512 << 20};
    const Plan hour = make_plan(wire(survey, recording_of(288'000, 48, 32)), limits);
    const Plan year = make_plan(wire(survey, recording_of(Count{288'000} * 8760, 48, 32)), limits);
    CHECK(hour.memory <= limits.memory);
    CHECK(hour.passes.size() == 1);
    CHECK(year.memory == hour.memory);
}

TEST_CASE("no buffer is larger than the device allows") {
    const Plan plan =
        make_plan(wire(load_pipeline("survey"), recording_of(288'000, 48, 32)), {.largest_buffer = 16 << 20});
    for (const Pass& pass : plan.passes) CHECK(pass.largest_buffer <= 16 << 20);
}

TEST_CASE("a plan that cannot fit names the memory that it needs") {
    const auto plan = [] {
        make_plan(wire(load_pipeline("survey", {"length=16777216"}), recording_of(1 << 26, 1, 1)),
                  {.memory = 16 << 20});
    };
    CHECK_CONTAINS(error_of(plan), "raise --memory");
}

TEST_CASE("an output that does not fit the recording is left out, with a --set that works") {
    const RecordingInfo recording = recording_of(3000, 1, 4);
    const Plan plan = make_plan(wire(load_pipeline("survey"), recording), {});
    REQUIRE(plan.wiring.warnings.size() == 1);
    CHECK_CONTAINS(plan.wiring.warnings[0], "left out 'stats'");
    CHECK_CONTAINS(plan.wiring.warnings[0], "--set window=2048");
    CHECK(make_plan(wire(load_pipeline("survey", {"window=2048"}), recording), {}).wiring.warnings.empty());
    CHECK_CONTAINS(error_of([] { make_plan(wire(load_pipeline("survey"), recording_of(100, 1, 4)), {}); }),
                   "no output is possible");
}

}  // namespace
}  // namespace skymill::test
