#include "stack/stack.h"

#include <doctest/doctest.h>

#include <cmath>

#include "core/file.h"
#include "io/result/result_reader.h"
#include "stack/made_days.h"
#include "stack/scatter.h"
#include "stages/pulsars/significance.h"
#include "support/pipeline.h"

namespace skymill::test {
namespace {

struct Workspace {
    TemporaryFolder folder;
    std::string stack = folder / "stack.h5";

    /// Stacks every day in the folder, and returns the messages.
    std::string stack_all(std::vector<std::string> words = {}, int status = 0) const {
        words.insert(words.begin(), folder.path());
        const ProgramRun run = stack_into(stack, words);
        INFO(run.err);
        REQUIRE(run.status == status);
        return run.err;
    }
    Table table(const char* group) const { return ResultReader(stack).table(group); }
    std::vector<double> spectra() const { return ResultReader(stack).values("spectrum"); }
};

}  // namespace

TEST_CASE("the cube-root model follows the gamma distribution into its tail") {
    for (const double spectra : {32.0, 3200.0}) {
        const double exact = gamma_quantile(spectra, log_gaussian_tail(6)) / spectra;
        CHECK(PowerNoise{1 / spectra}.sigma_of(exact) == doctest::Approx(6).epsilon(0.01));
        CHECK(PowerNoise{1 / spectra}.power_at(6) == doctest::Approx(exact).epsilon(0.01));
    }
}

TEST_CASE("the stack is the mean of its days, weighted by their noise") {
    const Workspace work;
    const std::vector paths{MadeDay{.number = 0}.write(work.folder),
                            MadeDay{.number = 1, .noise = {2, 1}}.write(work.folder)};
    work.stack_all();
    const std::vector<float> weights = work.table("days").array("weight")->values;
    CHECK(weights[0] == doctest::Approx(0.8).epsilon(0.02));
    CHECK(weights[1] == doctest::Approx(0.5).epsilon(0.04));
    std::vector<double> twin = ResultReader(paths[0]).values("spectrum");
    const std::vector<double> second = ResultReader(paths[1]).values("spectrum");
    for (std::size_t i = 0; i < twin.size(); ++i)
        twin[i] = weights[i / 1025] * twin[i] + weights[2 + i / 1025] * second[i];
    CHECK(relative_rms(work.spectra(), twin) < 1e-6);
}

TEST_CASE("a source's sigma is that of its power in so many spectra") {
    const Workspace work;
    write_days(work.folder, {0, 50}, {.pulsar = 0.6F});
    work.stack_all();
    const Table pulsars = work.table("pulsars");
    REQUIRE(pulsars.rows() == 1);
    CHECK(pulsars.column("frequency")[0] == doctest::Approx(3.5));
    CHECK(pulsars.column("beam")[0] == 1);
    CHECK(std::isnan(pulsars.column("dm")[0]));
    const Significance noise{400, std::get<double>(pulsars.attributes.at("trials"))};
    CHECK(pulsars.column("sigma")[0] == doctest::Approx(noise.sigma(4 * 1.6, 4)).epsilon(0.15));
    CHECK_CONTAINS(read_text_file(work.folder / "stack.pulsars.csv"), ",3.5,,");

    work.stack_all({"--zap", "{frequency: 3.5 Hz, harmonics: 4}"});
    CHECK(work.table("pulsars").rows() == 0);
}

TEST_CASE("noise that all channels share gives no candidate") {
    const Workspace work;
    write_days(work.folder, {0, 50}, {.independent = 1});
    work.stack_all();
    CHECK(work.table("pulsars").rows() == 0);
}

TEST_CASE("bad days are dropped with a reason, beam by beam") {
    const Workspace work;
    write_days(work.folder, {0, 6});
    MadeDay{.number = 6, .noise = {10, 10}}.write(work.folder);
    MadeDay{.number = 7, .noise = {1, NAN}}.write(work.folder);
    MadeDay{.number = 8, .noise = {0.01F, 0.01F}}.write(work.folder);
    MadeDay{.number = 9, .independent = 1}.write(work.folder);
    const std::string messages = work.stack_all();
    CHECK_CONTAINS(messages, "day6.daily.h5: dropped: its noise is 10 times");
    CHECK_CONTAINS(messages, "day7.daily.h5: dropped in beam 1: it has no data");
    CHECK_CONTAINS(messages, "day8.daily.h5: dropped: its noise is only 0.01 times");
    CHECK_CONTAINS(messages, "day9.daily.h5: dropped: its spectrum varies");
    const Table days = work.table("days");
    CHECK(days.column("reason") == std::vector<double>{0, 0, 0, 0, 0, 0, 2, 1, 3, 4});
    CHECK(days.column("beams_used") == std::vector<double>{2, 2, 2, 2, 2, 2, 0, 1, 0, 0});

    CHECK_CONTAINS(work.stack_all({"--noise-ratio", "20"}), "9 days in the stack; 2 added, 1 dropped, 7 there already");
    CHECK(work.table("days").rows() == 10);
}

TEST_CASE("a line of a single day is left out and recorded, unless it is asked for") {
    const Workspace work;
    write_days(work.folder, {0, 20});
    MadeDay{.number = 20, .line = 500}.write(work.folder);
    CHECK_CONTAINS(work.stack_all(), "left out of 1 day;");
    CHECK(work.table("pulsars").rows() == 0);
    CHECK(work.table("days").column("line_frequency")[20] == doctest::Approx(17));
    work.stack_all({"--force", "--keep-lines"});
    CHECK(work.table("pulsars").column("frequency") == std::vector{17.0});
}

TEST_CASE("a stack that is extended equals one made at once, in any order") {
    const Workspace work;
    std::vector<std::string> paths = write_days(work.folder, {0, 9}, {.pulsar = 30});
    work.stack_all();
    const std::vector<double> at_once = work.spectra();
    const Table pulsars = work.table("pulsars");
    REQUIRE(pulsars.rows() == 1);

    REQUIRE(stack_into(work.stack, {"--force", paths[8], paths[2], paths[5]}).status == 0);
    CHECK_CONTAINS(work.stack_all(), "9 days in the stack; 6 added, 0 dropped, 3 there already");
    CHECK(relative_rms(work.spectra(), at_once) < 1e-12);
    CHECK(relative_rms(work.table("pulsars").column("sigma"), pulsars.column("sigma")) < 1e-6);

    std::ranges::reverse(paths);
    paths.emplace_back("--force");
    REQUIRE(stack_into(work.stack, paths).status == 0);
    CHECK(relative_rms(work.spectra(), at_once) == 0);
}

TEST_CASE("no day counts twice, whatever its name or date") {
    const Workspace work;
    const std::string first = write_days(work.folder, {0, 2})[0];
    REQUIRE(stack_into(work.stack, {first, first, work.folder.path(), work.stack}).status == 0);
    const std::vector<double> before = work.spectra();
    MadeDay{.number = 0, .mjd_offset = 30}.write(work.folder, "copy.daily.h5");
    MadeDay{.number = 5, .mjd_offset = -4 + 2.0 / 86400}.write(work.folder, "again.daily.h5");
    const std::string messages = work.stack_all();
    CHECK_CONTAINS(messages, "copy.daily.h5: not added: it holds the same spectra as");
    CHECK_CONTAINS(messages, "again.daily.h5: not added: it covers the same time as");
    CHECK(work.table("days").rows() == 2);
    CHECK(relative_rms(work.spectra(), before) == 0);
}

TEST_CASE("spectra that do not match are refused, even if they come first, and the rest are stacked") {
    const Workspace work;
    write_days(work.folder, {3, 2});
    MadeDay{.number = 0, .entries = 513}.write(work.folder);
    MadeDay{.number = 1, .channels = 4}.write(work.folder);
    MadeDay{.number = 2, .lst_from = 6}.write(work.folder);
    write_text_file(work.folder / "text.daily.h5", "no HDF5");
    const std::string messages = work.stack_all({}, 1);
    CHECK_CONTAINS(messages, "day0.daily.h5: it does not match the stack: it has 513 frequencies");
    CHECK_CONTAINS(messages, "day1.daily.h5: it does not match the stack: it has 4 channels");
    CHECK_CONTAINS(messages, "day2.daily.h5: it does not match the stack: it has sidereal times 06:00:00");
    CHECK_CONTAINS(messages, "text.daily.h5: cannot read it as a result");
    CHECK(work.table("days").rows() == 2);
}

TEST_CASE("stack replaces nothing but a stack, and writes none without a day") {
    const Workspace work;
    const std::vector<std::string> paths = write_days(work.folder, {0, 2});
    const std::string before = read_text_file(paths[1]);
    const ProgramRun run = stack_into(paths[1], {paths[0], "--force"});
    CHECK(run.status == 2);
    CHECK_CONTAINS(run.err, "not a stack");
    CHECK(read_text_file(paths[1]) == before);
    CHECK(stack_into(work.stack, {work.folder / "absent.h5"}).status == 1);
    CHECK(stack_into(work.stack, {paths[0], "--harmonics", "3"}).status == 2);
    CHECK(work.folder.files().size() == 2);
}

// Every later version must open and extend this file, so it is never made again.
TEST_CASE("a stack of format 1 is searched and extended") {
    const Workspace work;
    write_text_file(work.stack, read_text_file(source_file("tests/stack/format_1.h5")));
    CHECK(ResultReader(work.stack).attributes().at("format_version") == Value(Count{1}));
    const Stack stored = read_stack(work.stack);
    REQUIRE(stored.days.size() == 5);
    CHECK(stored.days[4].file == "day4.daily.h5");
    CHECK(stored.days[4].beams[0].verdict == Verdict::noisy);
    CHECK(stored.totals(1).days == 5);

    REQUIRE(stack_into(work.stack, {}).status == 0);
    const Table before = work.table("pulsars");
    REQUIRE(before.column("frequency") == std::vector{3.5});
    write_days(work.folder, {3, 5}, {.entries = 385, .pulsar = 2});
    CHECK_CONTAINS(work.stack_all(), "8 days in the stack; 3 added, 0 dropped, 2 there already");
    CHECK(work.table("pulsars").column("sigma").at(0) > before.column("sigma")[0]);
}

}  // namespace skymill::test
