#include <doctest/doctest.h>

#include <filesystem>

#include "core/error.h"
#include "io/result/result_reader.h"
#include "stack/made_days.h"

namespace skymill::test {
namespace {

Count rows_in(const std::string& stack, const char* table) {
    return ResultReader(stack).columns(table).rows();
}

ProgramRun shell_in(const TemporaryFolder& folder, const std::string& command) {
    return run_shell("cd " + shell_word(folder.path()) + " && " + command);
}

}  // namespace

TEST_CASE("many nodes extend one stack at once, whatever locks the file system has") {
    const TemporaryFolder folder;
    write_days(folder, {0, 8});
    for (const std::string locks : {"local", "none"}) {
        const ProgramRun run =
            shell_in(folder, fmt::format(R"(for day in day*; do {} "$SKYMILL" stack $day -o {}.h5 & done; wait)",
                                         on_cluster("CLUSTER_NODE=$day CLUSTER_LOCKS=" + locks), locks));
        CHECK_MESSAGE(rows_in(folder / (locks + ".h5"), "days") == 8, run.err);
    }
    CHECK(shell_in(folder, "ls -A | grep -v ^day").out == "local.h5\nlocal.pulsars.csv\nnone.h5\nnone.pulsars.csv\n");
}

TEST_CASE("the lock of a process that was killed does not hold the stack for ever") {
    const TemporaryFolder folder;
    write_days(folder, {0, 2});
    const auto killed_on = [](const std::string& node) {
        return on_cluster("CLUSTER_KILL_AT=1 " + node) + " \"$SKYMILL\" stack . -o s.h5; ls -A | grep -c 'lock$'; ";
    };
    CHECK(shell_in(folder, killed_on("") + "\"$SKYMILL\" stack day0* -o s.h5").out == "1\n");
    CHECK(rows_in(folder / "s.h5", "days") == 1);
    const ProgramRun run = shell_in(folder, killed_on("CLUSTER_NODE=far") + R"("$SKYMILL" stack . -o s.h5 2>said &
for try in $(seq 600); do grep -q waiting said && break; sleep 0.1; done
touch -d '6 minutes ago' .*lock/*; wait; cat said)");
    CHECK_CONTAINS(run.out, "waiting for another process");
    CHECK(rows_in(folder / "s.h5", "days") == 2);
}

TEST_CASE("a linked stack is extended, and linked folders are followed") {
    const TemporaryFolder folder;
    write_days(folder, {0, 3});
    REQUIRE(
        shell_in(
            folder,
            R"(mkdir disk days; mv day?.* disk; mkdir disk/superseded; touch disk/superseded/a.daily.h5; ln -s ../disk days/2026; ln -s . days/loop; ln -s stack.h5 link.h5
"$SKYMILL" stack disk/day0* -o link.h5 && "$SKYMILL" stack days -o link.h5)")
            .status == 0);
    CHECK(std::filesystem::is_symlink(folder / "link.h5"));
    CHECK(rows_in(folder / "stack.h5", "days") == 3);
}

TEST_CASE("a stack keeps each option of its search until that one is given again") {
    const TemporaryFolder folder;
    const std::vector<std::string> days = write_days(folder, {0, 4}, {.line = 6});
    const std::string stack = folder / "stack.h5";
    REQUIRE(stack_into(stack, {days[0], days[1], "--zap", "{frequency: 17 Hz, width: 0.5}", "--threshold", "7.5",
                               "--harmonics", "4"})
                .status == 0);
    REQUIRE(stack_into(stack, {days[2], "--period-max", "2 s"}).status == 0);
    REQUIRE(stack_into(stack, {days[3]}).status == 0);
    CHECK(rows_in(stack, "pulsars") == 0);
    const Attributes root = ResultReader(stack).attributes();
    CHECK(text_in(root, "search_threshold") == "7.5");
    CHECK(text_in(root, "search_harmonics") == "4");
    CHECK(text_in(root, "search_period_max") == "2");
    REQUIRE(stack_into(stack, {"--zap", "[]"}).status == 0);
    CHECK(rows_in(stack, "pulsars") == 1);
}

TEST_CASE("starting afresh keeps a stack whose days the new one lacks") {
    const TemporaryFolder folder;
    const std::vector<std::string> days = write_days(folder, {0, 3});
    REQUIRE(stack_into(folder / "stack.h5", days).status == 0);
    REQUIRE(shell_in(folder, "\"$SKYMILL\" stack day* --force -o stack.h5 && ! test -e superseded").status == 0);
    const ProgramRun run =
        shell_in(folder, "\"$SKYMILL\" stack day0* --force -o stack.h5 && mv superseded/*.h5 earlier.h5");
    CHECK_CONTAINS(run.err, "holds days that the new stack lacks");
    CHECK(rows_in(folder / "stack.h5", "days") == 1);
    CHECK(rows_in(folder / "earlier.h5", "days") == 3);
}

}  // namespace skymill::test
