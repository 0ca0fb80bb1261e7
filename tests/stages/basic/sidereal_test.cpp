#include "astro/sidereal.h"
#include <doctest/doctest.h>

#include <cmath>

#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

/// An hour in samples of a second, each holding its own index.
Samples hour_from(double mjd) {
    Samples samples(3600, 1, 1, 1);
    samples.info.axes[0].step = 1;
    samples.info.observation.start = Epoch(mjd);
    for (Count i = 0; i < 3600; ++i) samples.at(i, 0, 0, 0) = static_cast<float>(i);
    return samples;
}

Output patch_of(const Samples& samples, const std::string& options) {
    return run_pipeline("stages: [{use: select, " + options + "}]\noutputs: [select]", samples)["select"];
}

}  // namespace

TEST_CASE("a range of sidereal time comes 236 s earlier each day, and is always as long") {
    const std::string range = "lst: {from: '16:00', to: '16:04:30'}, site: Pushchino";
    const Output first = patch_of(hour_from(46895), range);
    const Output next = patch_of(hour_from(46896), range);
    // At 37.63 degrees east that hour starts at 15:41:17.3.
    CHECK(first.values[0] == 1120);
    CHECK(first.info.axes[0].origin == 1120);
    CHECK(next.values[0] == 1120 - 236);
    CHECK(first.values.size() == 269);
    CHECK(next.values.size() == 269);
}

TEST_CASE("a range may pass midnight, and the site may be a longitude") {
    CHECK(patch_of(hour_from(46895), "lst: {from: '23:58', to: '00:02'}, site: 155").values.size() == 239);
}

TEST_CASE("the site is never assumed, and a recording that lacks the range is refused") {
    const auto refusal = [](const std::string& options) {
        return error_of([&] { patch_of(hour_from(46895), options); });
    };
    CHECK_CONTAINS(refusal("lst: {from: '16:00', to: '16:04'}"), "needs a 'site'");
    CHECK_CONTAINS(refusal("lst: {from: '16:00', to: '16:04'}, site: puschino"), "did you mean 'pushchino'");
    CHECK_CONTAINS(refusal("lst: {from: '16:40', to: '16:44'}, site: bsa"),
                   "covers sidereal times 15:41:17 to 16:41:27");
    CHECK_CONTAINS(refusal("lst: {from: '16:70', to: '17:00'}, site: bsa"), "not a time of day");
    CHECK_CONTAINS(refusal("lst: {from: '16:00'}, site: bsa"), "both 'from' and 'to'");
}

}  // namespace skymill::test
