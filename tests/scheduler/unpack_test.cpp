#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "core/error.h"
#include "core/file.h"
#include "support/files.h"
#include "support/pipeline.h"

namespace skymill::test {
namespace {

template <typename Stored>
void check_unpacking(const std::string& type, Count bytes = sizeof(Stored), bool as_gpu = false) {
    INFO(type);
    std::mt19937_64 random(bytes);
    std::string file;
    std::vector<double> kept;
    for (Count i = 0; i < 257 * 3 * 5; ++i) {
        const auto value = static_cast<Stored>(static_cast<std::int64_t>(random()) >> (64 - 8 * bytes));
        file.append(reinterpret_cast<const char*>(&value), bytes);
        if (i / 15 >= 3 && i / 5 % 3 >= 1 && i % 5 < 4) kept.push_back(static_cast<float>(value));
    }
    const TemporaryFolder folder;
    write_text_file(folder / "samples.raw", file);
    // `select` leaves the samples in frames, and `metrics` has them unpacked as series.
    const Results results =
        run_pipeline(fmt::format("input: {{format: raw, type: {}, beams: 3, channels: 5}}\noutputs: [select, metrics]\n"
                                 "stages: [{{use: select, time: {{from: 3}}, beam: [1, 2], channel: {{to: 4}}}}, "
                                 "{{use: metrics, window: 1, metrics: max}}]",
                                 type),
                     folder / "samples.raw", {.block = 100, .as_gpu = as_gpu});
    CHECK(results["select"].values == kept);
    CHECK(results["metrics/max"].values == kept);
}

TEST_CASE("each stored type is unpacked, in both layouts and from part of a block") {
    check_unpacking<std::uint8_t>("uint8");
    check_unpacking<std::int8_t>("int8");
    check_unpacking<std::int16_t>("int16");
    check_unpacking<std::int32_t>("int24", 3);
    check_unpacking<double>("float64");
    check_unpacking<std::int16_t>("int16", 2, true);
}

TEST_CASE("samples of under a byte are unpacked, where rows do not end on a byte") {
    const TemporaryFolder folder;
    const std::string bytes = "\x1B\xE4\x72\x8D\xFF\x01\x39\xC6\x55";
    write_text_file(folder / "samples.raw", bytes);
    std::vector<double> expected;
    for (int i = 3; i < 36; ++i) expected.push_back(static_cast<unsigned char>(bytes[i / 4]) >> (i % 4 * 2) & 3);
    const std::string pipeline =
        "input: {format: raw, type: uint2, channels: 3}\nstages: [{use: select, time: {from: 1}}]";
    CHECK(run_pipeline(pipeline, folder / "samples.raw", {.block = 3})["select"].values == expected);
}

}  // namespace
}  // namespace skymill::test
