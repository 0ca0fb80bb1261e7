#include <doctest/doctest.h>

#include <csignal>

#include "batch/workplace.h"
#include "core/file.h"
#include "core/text.h"
#include "io/read/reader.h"
#include "io/result/result_reader.h"

namespace skymill::test {
namespace {

/// The one file that `pattern` matches.
std::string only_match(const Workplace& place, const std::string& pattern) {
    std::string name(trimmed(place.shell("ls " + pattern).out));
    REQUIRE_MESSAGE((!name.empty() && !contains(name, "\n")), place.files_in("out"));
    return name;
}

/// Pipes a.fil in and holds the pipe open. Once the rows can be seen under the name for watchers, `command` is run
/// with the program's number as $program.
ProgramRun interrupt_capture(const Workplace& place, const std::string& prefix, const std::string& command) {
    return place.shell(fmt::format(R"(mkfifo live; exec 3<>live; cat a.fil >live &
{} skymill run mean.yaml - --block 1024 -o out <live 3>&- & program=$!
for try in $(seq 600); do
    skymill report out/.stdin.mean.h5.partial -o watched.html 2>/dev/null && grep -q 'data:image' watched.html && break
    sleep 0.1
done
sleep 1; {}; wait $program)",
                                   prefix, command));
}

bool starts_as(const std::vector<double>& whole, const std::vector<double>& part) {
    return part.size() <= whole.size() && std::equal(part.begin(), part.end(), whole.begin());
}

}  // namespace

TEST_CASE("each capture moves the one before aside, with its exports") {
    Workplace place;
    place.add_archive(3);
    place.shell("echo 'exports: [{from: level, format: fil}]' >>mean.yaml");
    REQUIRE(place.run("- -o out <in/0.fil").status == 0);
    // All three end in the same second, as far as their names can tell.
    const std::string again =
        "touch -d '2024-01-31 23:59:58Z' out/stdin.mean.h5; skymill run mean.yaml - -o out --force <in/";
    CHECK_CONTAINS(place.shell(again + "1.fil").err, "cannot be made again, to out/stdin.mean.20240131T235958.h5");
    CHECK(place.shell(again + "2.fil").status == 0);
    CHECK(place.is_mean_of("out/stdin.mean.20240131T235958.h5", "in/0.fil"));
    CHECK(place.is_mean_of("out/stdin.mean.20240131T235958-2.h5", "in/1.fil"));
    CHECK(place.is_mean_of("out/stdin.mean.h5", "in/2.fil"));
    CHECK(place.shell("ls -A out | grep -c -e 'stdin.*level.fil$'").out == "3\n");
    CHECK_CONTAINS(place.run("out -o further").err, "found no recording");
}

TEST_CASE("a file does not take a capture's result away, nor a capture a file's") {
    Workplace place;
    place.add_archive(2);
    REQUIRE(
        place.shell("cp in/0.fil stdin; skymill run mean.yaml stdin -o out && skymill run mean.yaml - -o out <in/1.fil")
            .status == 0);
    CHECK(place.is_mean_of(only_match(place, "out/superseded/*"), "in/0.fil"));
    CHECK(place.run("stdin -o out").status == 0);
    CHECK(place.is_mean_of(only_match(place, "out/stdin.mean.2*"), "in/1.fil"));
}

TEST_CASE("losing the terminal closes a valid result, and under nohup changes nothing") {
    Workplace place;
    place.add_recording("a.fil", 3000);
    CHECK(interrupt_capture(place, "env --default-signal=HUP", "kill -HUP $program; sleep 0.6; kill -HUP $program")
              .status == 0);
    CHECK(place.files_in("out") == "stdin.mean.h5");
    CHECK(place.is_mean_of("out/stdin.mean.h5", "a.fil"));
    place.shell("rm -r out live watched.html");
    CHECK(interrupt_capture(place, "env --ignore-signal=HUP", "kill -HUP $program; sleep 1; ls out; exec 3>&-")
              .out.find("unfinished") != std::string::npos);
}

TEST_CASE("a killed capture stays in view with its exports, is collected, and outlives the next") {
    Workplace place;
    place.add_recording("a.fil", 2048);
    place.shell("echo 'exports: [{from: level, format: [fil, filterbank_h5]}]' >>mean.yaml");
    CHECK(interrupt_capture(place, "", "kill -KILL $program").status == 128 + SIGKILL);
    CHECK(place.run("- -o out <a.fil").status == 0);
    const std::string kept = only_match(place, "out/stdin.mean.2*.unfinished.h5");
    CHECK(place.is_mean_of(kept, "a.fil"));
    for (const std::string ending : {".level.fil", ".level.h5"})
        CHECK(open_recording(place / only_match(place, "out/*.unfinished" + ending))->info().rows() == 128);
    CHECK_CONTAINS(place.shell("skymill collect out").out, kept);
    CHECK(!contains(place.files_in("out"), "partial"));
}

TEST_CASE("a capture that is killed at any write opens, and holds only right rows") {
    Workplace place;
    // Its 150 chunks make the index of chunks split at its root and again below it.
    simulate(place / "a.fil", {.samples = 2400, .channels = 1024, .foff = -0.1});
    REQUIRE(
        place.shell(on_cluster("") + " skymill run mean.yaml - --set factor=1 --block 800 -o whole <a.fil").status ==
        0);
    const std::vector<double> whole = ResultReader(place / "whole/stdin.mean.h5").values("level");
    std::size_t most = 0;
    for (int write = 30; write < 1000; write += 19) {
        INFO(write);
        const std::string kill = on_cluster(fmt::format("CLUSTER_KILL_AT={}", write));
        if (place.shell("rm -rf out; " + kill + " skymill run mean.yaml - --set factor=1 --block 800 -o out <a.fil")
                .status == 0)
            break;
        const ResultReader kept(place / only_match(place, "out/*.unfinished.h5"));
        if (!kept.has("level")) continue;
        const std::vector<double> values = kept.values("level");
        CHECK(starts_as(whole, values));
        most = std::max(most, values.size());
    }
    CHECK(most > whole.size() * 9 / 10);
}

TEST_CASE("a full disk or a failed device ends a capture with an error that says where its rows are") {
    for (const std::string fault : {"FAULT_ROOM=1000000", "FAULT_AT=clEnqueueNDRangeKernel FAULT_SKIP=40"}) {
        Workplace place;
        place.add_recording("a.fil", 400'000);
        REQUIRE(place.run("a.fil --set factor=1").status == 0);
        const ProgramRun run = place.run_with_fault(fault, "- --set factor=1 --block 8192 -o out <a.fil");
        const std::string kept = only_match(place, "out/*.h5");
        CHECK(run.status == 1);
        CHECK_CONTAINS(run.err, "is kept in " + kept);
        const std::vector<double> values = ResultReader(place / kept).values("level");
        CHECK(values.size() > 100'000);
        CHECK(starts_as(ResultReader(place / "a.fil.mean.h5").values("level"), values));
    }
}

}  // namespace skymill::test
