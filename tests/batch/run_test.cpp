#include <doctest/doctest.h>

#include "batch/batch.h"
#include "batch/workplace.h"
#include "core/file.h"
#include "core/version.h"
#include "io/result/result_reader.h"

namespace skymill::test {

TEST_CASE("the survey of the sample shows its pulsar first, and sums up") {
    const Workplace place;
    const ProgramRun run = run_skymill({"run", "survey", source_file("data/sample.h5"), "-o", place / "out"});
    REQUIRE_MESSAGE(run.status == 0, run.err);
    CHECK_CONTAINS(run.err, "power\n     2    1.41 Hz  711 ms");
    CHECK_CONTAINS(run.err, "times real time");
    CHECK_CONTAINS(run.err, "24576 read (307 s), none missing; left over after the last whole window: 576 for /stats");
    CHECK_CONTAINS(run.err, place / "out/sample.survey.h5");
    CHECK(run.out.empty());
    const Attributes root = ResultReader(place / "out/sample.survey.h5").attributes();
    CHECK_CONTAINS(run.err, to_text(root.at("device")));
    CHECK(contains(run.err, "a CPU") == (to_text(root.at("device_kind")) == "cpu"));
}

TEST_CASE("a result says what it was made from, and two runs agree bit for bit") {
    Workplace place;
    place.add_recording("a.h5", 520);
    REQUIRE(place.run("a.h5 -o out --tag first").status == 0);
    CHECK(place.is_mean_of("out/a.mean.first.h5", "a.h5"));
    const Attributes root = ResultReader(place / "out/a.mean.first.h5").attributes();
    CHECK(to_text(root.at("program_version")) == program_version());
    CHECK(to_text(root.at("pipeline")) == load_pipeline(place / "mean.yaml").resolved_text);
    CHECK(to_text(root.at("source_file")).ends_with("/a.h5"));
    CHECK(root.at("header_tsamp") == Value(1e-3));
    CHECK(root.at("samples_used") == Value(Count{512}));
    CHECK(root.at("samples_missing") == Value(Count{0}));
    CHECK(place.shell("skymill run mean.yaml a.h5 && cmp a.mean.h5 out/a.mean.first.h5").status == 0);
}

TEST_CASE("what a crop leaves out is not called left over") {
    Workplace place;
    place.add_recording("a.h5", 512);
    place.write("crop.yaml", R"(
stages:
  - {id: whole, use: aggregate, by: {time: 16}, op: mean}
  - {id: head,  use: select, from: input, time: {to: 100}}
  - {id: part,  use: aggregate, by: {time: 16}, op: mean}
outputs: [whole, head, part]
)");
    CHECK_CONTAINS(place.shell("skymill run crop.yaml a.h5").err, "last whole window: 4 for /part\n");
}

TEST_CASE("an outside program runs a batch through the library") {
    Workplace place;
    place.add_archive(2);
    const BatchOptions options{.inputs = {place / "in"}, .output_folder = place / "out"};
    const std::stop_source stopped;
    stopped.request_stop();
    CHECK(Batch(load_pipeline(place / "mean.yaml"), options).run(stopped.get_token()).left == 2);
    CHECK(Batch(load_pipeline(place / "mean.yaml"), options).run().done == 2);
    CHECK(place.archive_is_done(2));
    CHECK(Batch(load_pipeline(place / "mean.yaml"), options).run().skipped == 2);
}

TEST_CASE("wrong usage is status 2, and nothing is written") {
    Workplace place;
    place.add_recording("x/a.fil");
    place.add_recording("y/a.fil");
    place.write("notes/read.txt", "nothing here\n");
    const std::string before = read_text_file(place / "y/a.fil");
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "name a recording"},
        {"x/a.fil y/a.fil", "x/a.fil and y/a.fil would both be written to out/a.fil.mean.h5"},
        {"x y", "would both be written"},
        {"notes", "found no recording in notes"},
        {"x --set factr=2", "did you mean 'factor'"},
        {"x --memory lots", "--memory"},
        {"x --block 0", "--block"},
        {"x --tag ../up", "cannot be part of a file name"},
        {"x --shard 2/2", "I counts from 0"},
        {"x --trace y/a.fil", "would replace y/a.fil, which is a recording"},
        {"--files-from absent.txt", "absent.txt"}};
    for (const auto& [arguments, message] : cases) {
        const ProgramRun run = place.run(arguments + " -o out");
        CHECK_CONTAINS(run.err, message);
        CHECK(run.status == 2);
    }
    CHECK(place.shell("test -e out").status == 1);
    CHECK(read_text_file(place / "y/a.fil") == before);
}

TEST_CASE("bad recordings get one message each, and the others are done") {
    Workplace place;
    place.add_recording("good.fil");
    place.add_recording("last.h5");
    place.add_recording("short.fil", 8);
    place.write("empty.fil", "");
    place.shell("head -c 60 good.fil >cut.fil; head -c 3000 last.h5 >damaged.h5");
    const ProgramRun run = place.run("absent.fil empty.fil good.fil cut.fil damaged.h5 short.fil last.h5 -o out");
    CHECK(run.status == 1);
    for (const std::string name : {"absent.fil", "empty.fil", "cut.fil", "damaged.h5", "short.fil"}) {
        CHECK_CONTAINS(run.err, "error: " + name + ": ");
        CHECK(run.err.find(name) == run.err.rfind(name));
    }
    CHECK_CONTAINS(run.err, "try --set level.by=");
    CHECK_CONTAINS(run.err, "2 done, 5 failed");
    CHECK(place.files_in("out") == "good.fil.mean.h5 last.mean.h5");
    CHECK(place.is_mean_of("out/last.mean.h5", "last.h5"));
    CHECK(place.logged("out", "failed") == 5);
    CHECK(place.logged("out", "done") == 2);
}

TEST_CASE("names never reach the terminal as control codes, nor break the log") {
    Workplace place;
    place.add_recording("in/\x1b[2J\xff\"\n.fil");
    place.write("in/\x1b]0;.fil", "");
    const ProgramRun run = place.run("in -o out");
    CHECK_CONTAINS(run.err, "\\x1b[2J");
    CHECK(!contains(run.err, "\x1b"));
    CHECK(place.logged("out", "done") == 1);
    CHECK(place.logged("out", "failed") == 1);
    CHECK_CONTAINS(place.run("in -o out").err, "1 skipped");
}

TEST_CASE("a terminal gets a bar, and anything else plain lines") {
    Workplace place;
    place.add_archive(2);
    const std::string slow = "FAULT_AT=clEnqueueNDRangeKernel FAULT_COMMAND='sleep 0.4'";
    const ProgramRun plain = place.run_with_fault(slow, "in -o out");
    CHECK_CONTAINS(plain.err, "in/1.fil -> out/1.fil.mean.h5");
    CHECK(!contains(plain.err, "\r"));
    const ProgramRun drawn =
        place.run_with_fault(slow + " TERM=xterm script -qec 'skymill run mean.yaml in' /dev/null #", "");
    CHECK_CONTAINS(drawn.out, "\r[.....");
    CHECK_CONTAINS(drawn.out, "0 of 2 files");
}

TEST_CASE("the profile names stages and the pace, and the trace is JSON with every lane") {
    Workplace place;
    place.add_archive(3);
    const ProgramRun run = place.run("in -o out --profile --trace trace.json");
    for (const char* part : {"first file", "each further", "\n  level ", "all kernels", "GB/s", "The pace is set by"}) {
        CHECK_CONTAINS(run.err, part);
    }
    const ProgramRun lanes = place.shell(R"py(python3 -c "import json
events = json.load(open('trace.json'))['traceEvents']
print(*sorted({e['cat'] for e in events if e['ph'] == 'X' and e['dur'] >= 0}))")py");
    CHECK(lanes.out == "close compute download open read run upload write\n");
}

}  // namespace skymill::test
