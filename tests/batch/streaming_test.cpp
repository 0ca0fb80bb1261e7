#include <doctest/doctest.h>

#include "batch/workplace.h"
#include "core/error.h"
#include "io/result/result_reader.h"

namespace skymill::test {

TEST_CASE("standard input and a FIFO give what the file gives, and are never skipped") {
    Workplace place;
    place.add_recording("a.fil", 5000);
    const ProgramRun run = place.shell("dd if=a.fil bs=777 status=none | skymill run mean.yaml - -o out");
    CHECK(run.status == 0);
    CHECK_CONTAINS(run.err, "a sustained");
    CHECK_CONTAINS(run.err, "Latency     median");
    CHECK(place.is_mean_of("out/stdin.mean.h5", "a.fil"));

    place.add_recording("b.fil");
    CHECK(place.run("- -o out <b.fil").status == 0);
    CHECK(place.is_mean_of("out/stdin.mean.h5", "b.fil"));
    CHECK(place.shell("mkfifo live; cat a.fil >live & skymill run mean.yaml b.fil live -o out").status == 0);
    CHECK(place.is_mean_of("out/live.mean.h5", "a.fil"));
}

TEST_CASE("Ctrl-C closes a valid result of a pipe that is still open") {
    Workplace place;
    place.add_recording("a.fil", 5000);
    // The first kernel comes with the first block; the rest is taken from the pipe long before the signal.
    const ProgramRun run =
        place.run_with_fault("FAULT_AT=clEnqueueNDRangeKernel FAULT_COMMAND='sleep 0.5; kill -INT $PPID'",
                             "- --block 4096 -o out < <(cat a.fil; timeout 60 tail -s 0.1 --pid $$ -f /dev/null; test "
                             "$? != 124 || touch out/waited)");
    CHECK_MESSAGE(run.status == 0, run.err);
    CHECK(place.files_in("out") == "stdin.mean.h5");
    CHECK(place.is_mean_of("out/stdin.mean.h5", "a.fil"));
}

TEST_CASE("a later second Ctrl-C ends the run of a pipe at once") {
    Workplace place;
    place.add_recording("a.fil");
    const ProgramRun run = place.run_with_fault(
        "FAULT_AT=clEnqueueNDRangeKernel FAULT_COMMAND='kill -INT $PPID; sleep 0.7; kill -INT $PPID'",
        "- -o out <a.fil");
    CHECK(run.status == 130);
    CHECK(place.shell("test -e out/stdin.mean.h5").status == 1);
}

TEST_CASE("Ctrl-C keeps the result although it also ends the program that takes the export") {
    Workplace place;
    place.add_recording("a.fil", 5000);
    place.shell("echo \"exports: [{from: level, format: fil, to: '-'}]\" >>mean.yaml");
    const std::string stop =
        "sleep 0.5; kill -INT $PPID; kill $(cat taker); tail -s 0.05 --pid $(cat taker) -f /dev/null";
    const ProgramRun run =
        place.run_with_fault("FAULT_AT=clEnqueueNDRangeKernel FAULT_COMMAND=" + shell_word(stop),
                             "- --block 4096 -o out <a.fil | (echo $BASHPID >taker; exec cat >taken)");
    CHECK_CONTAINS(run.err, "1 done");
    CHECK(place.is_mean_of("out/stdin.mean.h5", "a.fil"));
    CHECK(place.shell("test $(stat -c %s taken) -lt 1000").status == 0);
}

TEST_CASE("damage ends a pipe with a warning, and what came before is kept") {
    const Workplace place;
    std::string block;
    for (const char* card : {"BLOCSIZE= 4096", "OBSNCHAN= 1", "NPOL    = 4", "NBITS   = 8", "TBIN    = 0.001", "END"})
        block += fmt::format("{:<80}", card);
    block.append(4096, '\3');
    place.write("a.raw", block + block + block + std::string(400'000, '\1'));
    place.write("power.yaml", "stages: [{id: power, use: power}]\noutputs: [power]\n");
    const ProgramRun run = place.shell("skymill run power.yaml - --block 1024 <a.raw");
    CHECK(run.status == 0);
    CHECK_CONTAINS(run.err, "block 3 has no header");
    CHECK(ResultReader(place / "stdin.power.h5").values("power") == std::vector<double>(3 * 2048, 18));
}

TEST_CASE("an export to standard output feeds the next program, each time, for one recording") {
    Workplace place;
    place.add_archive(2);
    place.shell("(cat mean.yaml; echo \"exports: [{from: level, format: fil, to: '-'}]\") >piped.yaml");
    CHECK(place.shell("skymill run piped.yaml in/0.fil >level.fil").status == 0);
    CHECK(place.shell("skymill run piped.yaml in/0.fil | skymill run mean.yaml -").status == 0);
    CHECK(place.is_mean_of("stdin.mean.h5", "level.fil"));

    const ProgramRun several = place.shell("skymill run piped.yaml in");
    CHECK(several.status == 2);
    CHECK_CONTAINS(several.err, "standard output takes the export of one recording");
    CHECK(several.out.empty());
}

}  // namespace skymill::test
