#include <doctest/doctest.h>

#include <filesystem>
#include <sstream>

#include "core/file.h"
#include "io/result/result_reader.h"
#include "planner/plan.h"
#include "support/files.h"
#include "support/program.h"
#include "support/sky.h"

namespace skymill::test {
namespace {

std::vector<std::string> words_of_last_line(const std::string& path) {
    std::string text = read_text_file(path, 1 << 20);
    std::ranges::replace(text, ',', ' ');
    std::istringstream line(text.substr(text.rfind('\n', text.size() - 2) + 1));
    std::vector<std::string> words;
    for (std::string word; line >> word;) words.push_back(word);
    return words;
}

}  // namespace

TEST_CASE("the shipped pipeline writes its result, and exports that count in samples of the recording") {
    const TemporaryFolder folder;
    REQUIRE(run_skymill({"simulate", folder / "a.fil", "--samples=4001", "--burst=time=2.004,dm=400,width=8ms,snr=40"})
                .status == 0);
    const ProgramRun run = run_skymill({"run", "bursts", folder / "a.fil", "-o", folder.path(),
                                        "--set=series.dms=[0, 400]", "--set=export=[csv, cand, fetch, singlepulse]",
                                        "--set=export_series=[dat, tim]", "--set=export_clean=fil", "--set=mask=[3]"});
    INFO(run.err);
    REQUIRE(run.status == 0);
    const std::string stem = folder / "a.fil.bursts";
    const auto cand = words_of_last_line(stem + ".bursts.cand");
    CHECK(cand.at(1) == "2004");
    CHECK(cand.at(3) == "3");
    CHECK(words_of_last_line(stem + ".bursts.fetch.csv").at(3) == "3");
    CHECK(words_of_last_line(stem + ".bursts.singlepulse").at(4) == "8");
    CHECK(std::filesystem::file_size(stem + ".series_DM0.00.dat") == 4002 * 4);
    CHECK(open_recording(stem + ".series_DM400.00.tim")->info().observation.dedispersed_at == 400);
    CHECK(open_recording(stem + ".clean.fil")->info().rows() == 4001);

    const ResultReader result(stem + ".h5");
    CHECK(attribute(result.table("flagging"), "share_user") == 1.0 / 64);
    CHECK(result.values("flagging/mask").at(3) == 4);
    CHECK(result.table("cutouts").rows() == 1);
    CHECK(!result.has("series"));
}

TEST_CASE("a sweep too long for the memory is refused before any work, and the suggested downsampling fits") {
    // An hour of 45 to 82 MHz at 5 us.
    RecordingInfo recording;
    recording.axes = {{"time", 720'000'000, "s", 0, 5e-6}, {"beam"}, {"pol"}, {"channel", 190, "MHz", 45, 0.1953125}};
    const auto plan = [&](const std::vector<std::string>& sets) {
        const Limits limits{.memory = Count{2} << 30, .largest_buffer = Count{1} << 30, .block_bytes = 32 << 20};
        return make_plan(load_pipeline("bursts", sets), recording, limits);
    };
    CHECK_CONTAINS(error_of([&] { plan({"series.dms=[300]", "series.resolution=0"}); }), "downsample");
    CHECK(plan({"dm_min=290", "dm_max=300"}).memory <= Count{2} << 30);
}

}  // namespace skymill::test
