#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <sstream>

#include "core/file.h"
#include "io/result/result_reader.h"
#include "pipeline/wire.h"
#include "planner/plan.h"
#include "support/files.h"
#include "support/pipeline.h"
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

struct FetchRow {
    std::string file;
    double time = 0;
};

std::vector<FetchRow> fetch_rows(const std::string& path) {
    std::string text = read_text_file(path);
    std::ranges::replace(text, ',', ' ');
    std::istringstream lines(text.substr(text.find('\n')));
    std::vector<FetchRow> rows;
    FetchRow row;
    for (std::string rest; lines >> row.file >> rest >> row.time && std::getline(lines, rest);) rows.push_back(row);
    return rows;
}

/// The S/N of a burst that a search of `row.file` finds at `row.time`.
double strength_at(const FetchRow& row) {
    const Table found = run_pipeline("bursts", row.file, {.sets = {"series.dms=[300]"}}).tables.at("bursts");
    for (Count i = 0; i < found.rows(); ++i) {
        if (std::abs(found.column("time")[i] - row.time) < 0.003) return found.column("snr")[i];
    }
    return 0;
}

}  // namespace

TEST_CASE("FETCH is sent to a file that it reads and that holds the burst, and PRESTO gets lists that it can plot") {
    const TemporaryFolder folder;
    for (const char* name : {"whole.fil", "whole.h5"}) {
        REQUIRE(run_skymill({"simulate", folder / name, "--samples=9000", "--burst=time=7,dm=300,width=4ms,snr=60",
                             "--burst=time=3.99,dm=300,width=4ms,snr=45", "--burst=time=1,dm=300,width=4ms,snr=30"})
                    .status == 0);
    }
    for (const std::string half : {"to", "from"}) {
        write_text_file(folder / (half + ".yaml"), "stages: [{id: x, use: select, time: {" + half +
                                                       ": 4000}}]\noutputs: [x]\nexports: [{from: x, format: fil}]");
        REQUIRE(run_skymill({"run", folder / (half + ".yaml"), folder / "whole.fil", "-o", folder.path()}).status == 0);
    }
    const std::string early = folder / "whole.fil.to.x.fil";
    const std::string late = folder / "whole.fil.from.x.fil";
    const auto search = [&](std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), {"run", "bursts", "-o", folder / "out", "--set=series.dms=[0, 300]",
                                             "--set=export=[fetch, singlepulse]"});
        const ProgramRun run = run_skymill(arguments);
        INFO(run.err);
        REQUIRE(run.status == 0);
        for (const auto& entry : std::filesystem::directory_iterator(folder / "out")) {
            const std::string path = entry.path().string();
            if (path.ends_with(".fetch.csv")) return path.substr(0, path.rfind(".fetch.csv"));
        }
        return std::string();
    };

    SUBCASE("joined files") {
        const std::string stem = search({late, early, "--join"});
        const std::vector<FetchRow> rows = fetch_rows(stem + ".fetch.csv");
        REQUIRE(rows.size() == 3);
        CHECK(rows[0].file == late);
        CHECK(std::abs(rows[0].time - 3) < 0.003);
        CHECK_CONTAINS(rows[1].file, ".fetch_");
        CHECK(strength_at(rows[1]) > 30);
        CHECK(rows[2].file == early);
        CHECK(std::abs(rows[2].time - 1) < 0.003);

        CHECK(std::abs(std::stod(words_of_last_line(stem + ".singlepulse").at(2)) - 7) < 0.003);
        // The list of a trial is named by the DM that was measured for its strongest burst.
        const std::string dm = words_of_last_line(stem + ".singlepulse").at(0);
        CHECK(std::abs(std::stod(dm) - 300) < 1);
        CHECK(run_shell("gzip -dc " + shell_word(fmt::format("{}_DM{}.singlepulse.gz", stem, dm))).out ==
              read_text_file(stem + ".singlepulse"));
        CHECK_CONTAINS(read_text_file(stem + ".inf"), "Number of bins in the time series      =  9000\n");
        CHECK_CONTAINS(read_text_file(fmt::format("{}_DM{}.inf", stem, dm)),
                       fmt::format("(cm-3 pc)           =  {}", dm.substr(0, 3)));
    }
    SUBCASE("HDF5") {
        const std::vector<FetchRow> rows = fetch_rows(search({folder / "whole.h5"}) + ".fetch.csv");
        REQUIRE(rows.size() == 3);
        for (const FetchRow& row : rows) CHECK((row.file.ends_with(".fil") && strength_at(row) > 20));
    }
    SUBCASE("a pipe is refused before it is read") {
        const ProgramRun run =
            run_shell("cat " + shell_word(early) + " | \"$SKYMILL\" run bursts - --set export=fetch -o " +
                      shell_word(folder / "out"));
        CHECK(run.status != 0);
        CHECK_CONTAINS(run.err, "a pipe's are gone");
    }
}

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
        return make_plan(wire(load_pipeline("bursts", sets), recording), limits);
    };
    CHECK_CONTAINS(error_of([&] { plan({"series.dms=[300]", "series.resolution=0"}); }), "downsample");
    CHECK(plan({"dm_min=290", "dm_max=300"}).memory <= Count{2} << 30);
}

}  // namespace skymill::test
