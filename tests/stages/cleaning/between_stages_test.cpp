#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "support/program.h"
#include "support/sky.h"

namespace skymill::test {
namespace {

/// Channel 20 has three times the noise of the others, which only the statistics from before `normalize` can show.
Samples with_noisy_channel() {
    Samples samples = sky(4096);
    for (Count time = 0; time < 4096; ++time) samples.at(time, 0, 0, 20) = 3 * samples.at(time, 0, 0, 20) - 100;
    return samples;
}

Results flag_after(const std::string& between, const RunSettings& settings = {}) {
    return run_pipeline("stages: [{use: normalize, baseline: 1 s}, " + between +
                            "{id: out, use: flag}]\noutputs: [out, {mask: out.mask}]",
                        with_noisy_channel(), settings);
}

std::vector<Count> channels_always_masked(const Output& mask) {
    std::vector<Count> channels;
    for (Count channel = 0; channel < mask.shape().back(); ++channel) {
        bool always = true;
        for (Count row = 0; row < mask.shape()[0]; ++row) always = always && mask.at({row, 0, 0, channel}) != 0;
        if (always) channels.push_back(channel);
    }
    return channels;
}

}  // namespace

TEST_CASE("a stage between normalize and flag changes no mask") {
    const Results direct = flag_after("");
    REQUIRE(channels_always_masked(direct["mask"]) == std::vector<Count>{20});
    for (const char* between :
         {"{use: map, expr: x}, ", "{use: map, expr: 2 * x + 7}, ", "{id: again, use: normalize}, "}) {
        CHECK(flag_after(between)["mask"].values == direct["mask"].values);
    }
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    CHECK(std::ranges::equal(flag_after("{use: map, expr: x}, ")["out"].values, direct["out"].values, same));
}

TEST_CASE("flag warns where it cannot trace its channels back") {
    const char* averaged = "{use: select, channel: [0, 2, 4, 6, 9, 11]}, {use: aggregate, by: {channel: 2}}, ";
    CHECK_CONTAINS(all_warnings(flag_after(averaged)), "put this stage before that one");
}

TEST_CASE("flag follows a selection or an average back to the samples before normalize") {
    const auto masked = [](const char* between, const RunSettings& settings = {}) {
        return channels_always_masked(flag_after(between, settings)["mask"]);
    };
    CHECK(masked("{use: select, channel: {from: 8}, time: {from: 100}}, ") == std::vector<Count>{12});
    CHECK(masked("{use: select, channel: [1, 3, 5, 9, 20, 21, 30, 31, 40, 41, 50, 60]}, ") == std::vector<Count>{4});
    CHECK(masked("{use: aggregate, by: {time: 2, channel: 2}}, ") == std::vector<Count>{10});
    CHECK(masked("{use: aggregate, by: {time: 2}}, ", {.block = 300}) == std::vector<Count>{20});
}

}  // namespace skymill::test
