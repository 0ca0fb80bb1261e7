#include <doctest/doctest.h>

#include <csignal>

#include "batch/workplace.h"

namespace skymill::test {
namespace {

/// Runs `command` at a kernel's launch, soon after the first result is there.
std::string in_mid_batch(const std::string& command) {
    return "FAULT_AT=clEnqueueNDRangeKernel FAULT_AFTER=out/0.fil.mean.h5 FAULT_COMMAND=" + shell_word(command);
}

}  // namespace

TEST_CASE("a finished result is skipped, with no device, until something changes") {
    Workplace place;
    place.add_archive(2);
    REQUIRE(place.run("in -o out").status == 0);
    const ProgramRun again = place.shell("cd in; OCL_ICD_VENDORS=/none skymill run ../mean.yaml . -o ../out");
    CHECK(again.status == 0);
    CHECK_CONTAINS(again.err, "0 done, 2 skipped");
    CHECK(place.logged("out", "skipped") == 2);
    CHECK_CONTAINS(place.run("in -o out --force").err, "2 done");

    place.add_recording("in/0.fil");
    const ProgramRun changed = place.run("in -o out");
    CHECK_CONTAINS(changed.err, "Moved out/0.fil.mean.h5, which was made from other content");
    CHECK_CONTAINS(changed.err, "1 done, 1 skipped");

    place.shell("truncate -s 2000 out/1.fil.mean.h5");
    CHECK_CONTAINS(place.run("in -o out").err, "Moved out/1.fil.mean.h5, which could not be read");
    place.shell("rm -r out/superseded");
    CHECK(place.archive_is_done(2));

    // As after a program has added to the file.
    place.shell("truncate -s -10 out/1.fil.mean.h5");
    CHECK_CONTAINS(place.run("in -o out").err, "2 skipped");
    CHECK_CONTAINS(place.run("in -o out --set factor=32").err, "which was made with other settings");
}

TEST_CASE("a changed side-car has its recording done again") {
    const Workplace place;
    place.write("series.yaml",
                "stages: [{id: sum, use: aggregate, over: [channel], op: sum}]\noutputs: [sum]\nexports: [{from: sum, "
                "format: dat}]");
    simulate(place / "a.fil", {.samples = 512, .channels = 4});
    REQUIRE(
        place.shell("skymill run series.yaml a.fil -o in && rm in/*.h5 && skymill run mean.yaml in -o out").status ==
        0);
    CHECK_CONTAINS(place.run("in -o out").err, "0 done, 1 skipped");
    place.shell("sed -i 's/Unknown/Anybody/' in/*.inf");
    CHECK_CONTAINS(place.run("in -o out").err, "1 done");
}

TEST_CASE("a killed run goes on where it stopped, and leaves no litter") {
    Workplace place;
    place.add_archive(8);
    CHECK(place.run_with_fault(in_mid_batch("kill -KILL $PPID"), "in -o out").status == 128 + SIGKILL);
    CHECK_CONTAINS(place.files_in("out"), ".partial");
    const ProgramRun run = place.run("in -o out");
    CHECK(run.status == 0);
    CHECK_CONTAINS(run.err, " skipped");
    CHECK(place.archive_is_done(8));
}

TEST_CASE("Ctrl-C and SIGTERM end a run cleanly, also when a launcher passes them on twice") {
    for (const int number : {SIGINT, SIGTERM}) {
        Workplace place;
        place.add_archive(8);
        const ProgramRun run = place.run_with_fault(
            in_mid_batch("for echo in 1 2; do kill -" + std::to_string(number) + " $PPID; sleep 0.02; done"),
            "in -o out");
        CHECK(run.status == 128 + number);
        CHECK_CONTAINS(run.err, "left after the interruption");
        CHECK(!contains(place.files_in("out"), "partial"));
        CHECK(place.run("in -o out").status == 0);
        CHECK(place.archive_is_done(8));
        CHECK(place.logged("out", "done") == 8);
    }
}

TEST_CASE("a stop signal does not wait for a driver that hangs") {
    Workplace place;
    place.add_archive(8);
    const ProgramRun run =
        place.run_with_fault(in_mid_batch("kill $PPID; timeout 60 tail -s 0.1 --pid $PPID -f /dev/null"), "in -o out");
    CHECK(run.status == 128 + SIGTERM);
    CHECK_CONTAINS(run.err, "Interrupted; the same command goes on");
    CHECK(!contains(place.files_in("out"), "partial"));
}

TEST_CASE("two runs on one folder leave each other's work alone") {
    Workplace place;
    place.add_archive(8);
    const ProgramRun run =
        place.run_with_fault(in_mid_batch("FAULT_AT= skymill run mean.yaml in -o out; echo inner $?"), "in -o out");
    CHECK(run.status == 0);
    CHECK(run.out == "inner 0\n");
    CHECK(place.archive_is_done(8));
    CHECK(place.logged("out", "done") + place.logged("out", "skipped") == 16);
    CHECK(place.logged("out", "done") < 16);
}

}  // namespace skymill::test
