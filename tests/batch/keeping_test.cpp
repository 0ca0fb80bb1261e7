#include <doctest/doctest.h>

#include <filesystem>

#include "batch/workplace.h"
#include "core/file.h"
#include "core/file_status.h"
#include "io/result/result_reader.h"

namespace skymill::test {
namespace {

/// Its pipeline also exports a.fil.mean.level.fil; plain/mean.yaml does not.
struct ExportingPlace : Workplace {
    ExportingPlace() {
        add_recording("a.fil");
        shell("mkdir plain; cp mean.yaml plain; echo 'exports: [{from: level, format: fil}]' >>mean.yaml");
    }
};

}  // namespace

TEST_CASE("another recording's result is not replaced, and the run names both") {
    Workplace place;
    place.add_recording("mon/a.fil");
    place.add_recording("tue/a.fil");
    place.add_recording("tue/b.fil");
    REQUIRE(place.shell("touch -r mon/a.fil tue/a.fil; skymill run mean.yaml mon -o out").status == 0);
    for (const std::string settings : {"", " --set factor=32"}) {
        const ProgramRun run = place.run("tue -o out" + settings);
        CHECK(run.status == 1);
        CHECK_CONTAINS(run.err, "error: tue/a.fil: its result would replace out/a.fil.mean.h5");
        CHECK_CONTAINS(run.err, "/mon/a.fil; run the folder that holds both");
        CHECK_CONTAINS(run.err, "1 done, 1 failed");
        CHECK(place.is_mean_of("out/a.fil.mean.h5", "mon/a.fil"));
    }
    CHECK_CONTAINS(place.run("tue -o out --force").err, "to out/superseded/a.fil.mean.20");
    CHECK(place.is_mean_of("out/a.fil.mean.h5", "tue/a.fil"));
    CHECK(place.is_mean_of("out/superseded/" + place.files_in("out/superseded"), "mon/a.fil"));
}

TEST_CASE("of two runs that race for one name with different recordings, the later fails") {
    Workplace place;
    place.add_recording("mon/a.fil");
    place.add_recording("tue/a.fil");
    const ProgramRun run = place.run_with_fault(
        "FAULT_AT=clEnqueueNDRangeKernel FAULT_COMMAND='FAULT_AT= skymill run mean.yaml mon -o out'", "tue -o out");
    CHECK(run.status == 1);
    CHECK_CONTAINS(run.err, "that of another recording");
    CHECK(place.files_in("out") == "a.fil.mean.h5");
    CHECK(place.is_mean_of("out/a.fil.mean.h5", "mon/a.fil"));
}

TEST_CASE("an archive that is moved or copied is not done again, side-cars and all") {
    Workplace place;
    place.add_recording("a.fil");
    place.write("series.yaml",
                "stages: [{id: s, use: aggregate, over: [channel], op: sum}]\nexports: [{from: s, format: dat}]");
    place.add_archive(2);
    REQUIRE(
        place.shell("skymill run series.yaml a.fil && mv *.dat *.inf in && skymill run mean.yaml in -o out").status ==
        0);
    for (const char* move :
         {"mv in moved", "cp -a moved in; rm -r moved; mv in moved", "cp -r moved in; rm -r moved; mv in moved"}) {
        place.shell(move);
        CHECK_CONTAINS(place.run("moved -o out").err, "0 done, 3 skipped");
    }
    place.shell("mv moved in; sed -i 's/Unknown/Anybody/' in/*.inf");
    CHECK_CONTAINS(place.run("in -o out").err, "1 done, 2 skipped");
}

TEST_CASE("the result of a recording that has grown is replaced, and that of one overwritten is kept") {
    Workplace place;
    place.add_recording("whole.fil", 1024);
    REQUIRE(place.shell("head -c -8192 whole.fil >a.fil; skymill run mean.yaml a.fil -o out").status == 0);
    CHECK_CONTAINS(place.shell("cp whole.fil a.fil; skymill run mean.yaml a.fil -o out").err,
                   "Replaced out/a.fil.mean.h5");
    CHECK(place.files_in("out") == "a.fil.mean.h5");
    place.add_recording("a.fil", 1024);
    CHECK_CONTAINS(place.run("a.fil -o out").err, "Moved out/a.fil.mean.h5, which was made from other content");
    CHECK(place.is_mean_of("out/a.fil.mean.h5", "a.fil"));
    CHECK(place.is_mean_of("out/superseded/" + place.files_in("out/superseded"), "whole.fil"));
    CHECK_CONTAINS(place.shell("skymill collect out").err, "1 done, 1 superseded");
    CHECK_CONTAINS(place.shell("skymill report out").err, "of 1 result,");
}

TEST_CASE("a recording that is rewritten during its run fails, and one that grows does not") {
    for (const bool grows : {false, true}) {
        Workplace place;
        place.add_recording("a.fil", 100'000);
        const std::string change =
            grows ? "head -c 1600 /dev/zero >>a.fil" : "dd if=/dev/zero of=a.fil bs=4 seek=9999 count=1 conv=notrunc";
        const ProgramRun run =
            place.run_with_fault("FAULT_AT=clEnqueueNDRangeKernel FAULT_COMMAND=" + shell_word(change), "a.fil -o out");
        CHECK(run.status == (grows ? 0 : 1));
        CHECK(contains(run.err, "a.fil was rewritten during the run") != grows);
        CHECK(place.files_in("out") == (grows ? "a.fil.mean.h5" : ""));
        CHECK_CONTAINS(place.run("a.fil -o out").err, "1 done");
    }
}

TEST_CASE("a result with a hole anywhere in its structure is done again") {
    Workplace place;
    place.add_recording("a.fil", 200'000);
    REQUIRE(place.run("a.fil").status == 0);
    const std::string whole = read_text_file(place / "a.fil.mean.h5");
    for (const std::size_t at : {std::size_t{0}, whole.find("OHDR"), whole.rfind("OHDR"), whole.rfind("FRHP")}) {
        write_text_file(place / "a.fil.mean.h5", std::string(whole).replace(at, 64, 64, '\0'));
        CHECK_CONTAINS(place.run("a.fil").err, "Replaced a.fil.mean.h5, which could not be read");
        CHECK(read_text_file(place / "a.fil.mean.h5") == whole);
    }
}

TEST_CASE("a missing export is made again, and a stale one goes unless the user changed it") {
    const ExportingPlace place;
    REQUIRE(place.run("a.fil -o out").status == 0);
    CHECK_CONTAINS(place.shell("rm out/*.fil; skymill run mean.yaml a.fil -o out").err, "lacked some of its exports");
    CHECK(place.files_in("out") == "a.fil.mean.h5 a.fil.mean.level.fil");
    CHECK_CONTAINS(place.run("a.fil -o out").err, "1 skipped");
    for (const std::string cut : {"*.fil", "*.h5"}) {
        CHECK_CONTAINS(place.shell("truncate -s 400 out/" + cut + "; skymill run mean.yaml a.fil -o out").err,
                       "1 done");
        CHECK(place.shell("rm -r out/superseded && test $(stat -c %s out/*.fil) -gt 400").status == 0);
    }
    // An export that has lost its result is no obstacle to making the same one.
    CHECK(place.shell("rm out/*.h5; skymill run mean.yaml a.fil -o out").status == 0);

    REQUIRE(place.shell("cp -r out edited; echo note >>edited/a.fil.mean.level.fil").status == 0);
    REQUIRE(place.shell("for o in out edited; do skymill run plain/mean.yaml a.fil -o $o; done").status == 0);
    CHECK(place.files_in("out") == "a.fil.mean.h5");
    CHECK(place.files_in("edited") == "a.fil.mean.h5 a.fil.mean.level.fil");
}

TEST_CASE("an export lands on no recording, result or other file") {
    ExportingPlace place;
    place.add_recording("out/a.fil.mean.level.fil");
    const std::string recording = read_text_file(place / "out/a.fil.mean.level.fil");
    const ProgramRun onto_recording = place.run("a.fil -o out");
    CHECK(onto_recording.status == 1);
    CHECK_CONTAINS(onto_recording.err, "would replace out/a.fil.mean.level.fil, which is a recording");
    CHECK(place.files_in("out") == "a.fil.mean.level.fil");
    CHECK(read_text_file(place / "out/a.fil.mean.level.fil") == recording);
    CHECK(place.shell("skymill run mean.yaml a.fil -o out --force && cat out/superseded/*").out == recording);

    place.shell(
        "sed -i 's/format: fil/format: filterbank_h5/' mean.yaml; skymill run plain/mean.yaml a.fil -o tagged --tag "
        "level");
    CHECK_CONTAINS(place.run("a.fil -o tagged").err, "would replace tagged/a.fil.mean.level.h5, which is a result");
    CHECK(place.is_mean_of("tagged/a.fil.mean.level.h5", "a.fil"));

    place.write("s.yaml",
                "stages: [{id: s, use: aggregate, over: [channel], op: sum}]\nexports: [{from: s, format: dat}]");
    place.write("notes/a.fil.s.s_DM0.00.inf", "my notes");
    CHECK_CONTAINS(place.shell("skymill run s.yaml a.fil -o notes").err, "which an export would have replaced");
    CHECK(place.shell("cat notes/superseded/*.inf").out == "my notes");
}

TEST_CASE("no pipeline takes an export for a recording unless it is named on its own") {
    ExportingPlace place;
    REQUIRE(place.shell("mkdir obs; mv a.fil obs; skymill run mean.yaml obs -o obs").status == 0);
    place.add_recording("obs/a.fil.mean.second.fil");
    place.shell("cp plain/mean.yaml other.yaml");
    place.shell("mv obs moved");
    for (const std::string inputs : {"moved", "moved/*.fil"}) {
        CHECK(place.shell("rm -rf out; skymill run other.yaml -o out " + inputs).status == 0);
        CHECK(place.files_in("out") == "a.fil.mean.second.fil.other.h5 a.fil.other.h5");
    }
    CHECK(place.shell("skymill run other.yaml moved/*.level.fil -o named").status == 0);
    CHECK(place.files_in("named") == "a.fil.mean.level.fil.other.h5");
}

TEST_CASE("a result of skymill 0.1, which lists no exports, is moved aside together with those in the way") {
    const ExportingPlace place;
    const FileStatus recording = describe_file(place / "a.fil");
    const std::string stamp =
        fmt::format("skymill 0.1.0\n{} {} {}\n", recording.bytes, recording.modified_nanoseconds, recording.real_path);
    const std::string old = read_text_file(source_file("tests/io/result/format_1.h5")) +
                            fmt::format("{}\nskymill stamp {:07}", stamp, stamp.size());
    place.write("alone/a.fil.mean.h5", old);
    CHECK_CONTAINS(place.run("a.fil -o alone").err, "Replaced alone/a.fil.mean.h5, which was made with other settings");

    place.write("out/a.fil.mean.h5", old);
    CHECK(place.shell("cp a.fil out/a.fil.mean.level.fil; skymill run mean.yaml a.fil -o out").status == 0);
    CHECK(place.is_mean_of("out/a.fil.mean.h5", "a.fil"));
    CHECK(place.shell("cmp a.fil out/superseded/a.fil.mean.*.level.fil && cat out/superseded/*.h5").out == old);
}

TEST_CASE("a trace, a report and a list replace their own kind, and nothing else") {
    Workplace place;
    place.add_recording("a.fil");
    for (const std::string command :
         {"skymill run mean.yaml a.fil -o out --trace ", "skymill report out -o ", "skymill collect out -o "}) {
        CHECK(place.shell(fmt::format("rm -f x.html; {0} x.html && {0} x.html", command)).status == 0);
        place.write("x.html", "a thesis");
        const ProgramRun run = place.shell(command + "x.html");
        CHECK(run.status == 2);
        CHECK_CONTAINS(run.err, "would replace x.html");
        CHECK(read_text_file(place / "x.html") == "a thesis");
    }
}

TEST_CASE("a linked result is written through its link") {
    Workplace place;
    place.add_recording("a.fil");
    REQUIRE(place.shell("skymill run mean.yaml a.fil -o disk --set factor=32 && ln -s disk/a.fil.mean.h5 .").status ==
            0);
    CHECK(place.run("a.fil").status == 0);
    CHECK(std::filesystem::is_symlink(place / "a.fil.mean.h5"));
    CHECK(place.is_mean_of("disk/a.fil.mean.h5", "a.fil"));
}

TEST_CASE("every file is on the disk before it has its name") {
    const ExportingPlace place;
    REQUIRE(place.shell(on_cluster("CLUSTER_JOURNAL=journal") + " skymill run mean.yaml a.fil -o out --trace out/trace")
                .status == 0);
    const std::string journal = read_text_file(place / "journal");
    for (const std::string name : {"a.fil.mean.level.fil", "a.fil.mean.h5", "trace"}) {
        INFO(journal, name);
        const std::size_t end = journal.find(" out/" + name + "\n");
        REQUIRE(end != std::string::npos);
        const std::size_t start = journal.rfind(' ', end - 1) + 1;
        CHECK(journal.find("/" + journal.substr(start, end - start) + "\n") < start);
    }
}

TEST_CASE("without locks that work, nodes leave each other's unfinished files alone until those fall silent") {
    for (const std::string locks : {"CLUSTER_LOCKS=local", "CLUSTER_LOCKS=none"}) {
        Workplace place;
        place.add_recording("in/a.h5");
        const auto run_on = [&](const char* node, const char* settings) {
            return fmt::format("{} skymill run mean.yaml in -o out {}", on_cluster(locks + " CLUSTER_NODE=" + node),
                               settings);
        };
        const std::string inner = "FAULT_AT= " + run_on("two", "--set factor=32") + "; echo inner $?";
        const ProgramRun run =
            place.shell("FAULT_AT=clEnqueueNDRangeKernel FAULT_COMMAND=" + shell_word(inner) + " " + run_on("one", ""));
        CHECK_MESSAGE(run.status == 0, run.err);
        CHECK(run.out == "inner 0\n");
        CHECK(place.files_in("out") == "a.mean.h5");
        CHECK(place.is_mean_of("out/a.mean.h5", "in/a.h5"));

        place.shell("FAULT_AT=clEnqueueNDRangeKernel FAULT_COMMAND='kill -KILL $PPID' " + run_on("one", "--force"));
        CHECK(place.shell(run_on("two", "")).status == 0);
        CHECK_CONTAINS(place.files_in("out"), ".partial");
        CHECK(place.shell("touch -d '6 minutes ago' out/.*.partial; " + run_on("two", "")).status == 0);
        CHECK(place.files_in("out") == "a.mean.h5");
    }
}

}  // namespace skymill::test
