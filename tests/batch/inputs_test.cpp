#include "batch/inputs.h"

#include <doctest/doctest.h>

#include <cmath>

#include "batch/workplace.h"
#include "io/result/result_reader.h"

namespace skymill::test {

TEST_CASE("a folder is mirrored, and what is no recording is counted") {
    Workplace place;
    place.add_recording("in/2024/night one/a.fil");
    place.add_recording("in/2025/a.fil", 1600);
    place.add_recording("in/Пущино.h5");
    place.write("in/notes.txt", "seeing was good\n");
    place.write("in/lost.inf", " Data file name without suffix = lost\n");
    place.write("in/._a.fil", "a resource fork");
    place.shell("ln -s .. in/2025/loop; mkfifo in/pipe.fil");
    const ProgramRun run = place.run("in -o out");
    CHECK(run.status == 0);
    CHECK_CONTAINS(run.err, "Found 3 recordings; passed over 1 side-car, 3 other files");
    CHECK(place.files_in("out") == "2024/night one/a.fil.mean.h5 2025/a.fil.mean.h5 Пущино.mean.h5");
    CHECK(place.is_mean_of("out/2024/night one/a.fil.mean.h5", "in/2024/night one/a.fil"));
    CHECK(place.is_mean_of("out/2025/a.fil.mean.h5", "in/2025/a.fil"));
}

TEST_CASE("results and exports among the inputs are not taken for recordings") {
    Workplace place;
    place.add_recording("in/a.h5");
    place.shell("echo 'exports: [{from: level, format: fil}]' >>mean.yaml");
    REQUIRE(place.run("in -o in").status == 0);
    CHECK_CONTAINS(place.run("in -o in --force").err, "Found 1 recording; passed over 2 earlier results");
    CHECK_CONTAINS(place.run("in/*.h5 -o in").err, "Found 1 recording; passed over 1 earlier result");
    CHECK(place.files_in("in") == "a.h5 a.mean.h5 a.mean.level.fil");

    place.shell("mkdir in/out; mv in/a.mean.* in/out");
    CHECK_CONTAINS(place.run("in -o in/out --tag other").err, "Found 1 recording; passed over 2 earlier results");
    CHECK_CONTAINS(place.run("in/out -o further").err, "found no recording");
}

TEST_CASE("a recording that has the name of a result is never replaced") {
    Workplace place;
    place.add_recording("a.h5");
    place.add_recording("a.mean.h5");
    place.shell("cp a.mean.h5 copy");
    const ProgramRun run = place.run("a.h5 --force");
    CHECK(run.status == 1);
    CHECK_CONTAINS(run.err, "would replace a.mean.h5, which is a recording");
    CHECK(place.shell("cmp a.mean.h5 copy").status == 0);
}

TEST_CASE("a list of files reads the same however it was saved") {
    const Workplace place;
    const std::vector<std::string> expected{"a b.fil", "é/c.h5"};
    for (const std::string text : {"a b.fil\né/c.h5\n",
                                   "\xEF\xBB\xBF"
                                   "a b.fil\r\né/c.h5",
                                   "a b.fil\ré/c.h5\r", "# tonight\n\n  a b.fil \t\n\"é/c.h5\"\r\n\r\n"}) {
        place.write("list.txt", text);
        CHECK(read_file_list(place / "list.txt") == expected);
    }
    place.write("list.txt", std::string("\xFF\xFE"
                                        "a\0\n\0",
                                        6));
    CHECK_CONTAINS(error_of([&] { read_file_list(place / "list.txt"); }), "UTF-16");
}

TEST_CASE("listed and named inputs add up, and one that is given twice is done once") {
    Workplace place;
    place.add_archive(3);
    CHECK(
        place.shell("printf 'in/0.fil\\r\\n./in/1.fil\\r\\n' | skymill run mean.yaml in/[12].fil --files-from - -o out")
            .status == 0);
    CHECK(place.archive_is_done(3));
    CHECK(place.logged("out", "done") == 3);
}

TEST_CASE("joined files give one result, named after the earliest, with the gap missing") {
    Workplace place;
    place.add_recording("in/b.fil", 512, 60000);
    place.add_recording("in/a.fil", 256, 60000 + 0.544 / 86400);
    const ProgramRun run = place.run("in --join -o out");
    CHECK_CONTAINS(run.err, "800 read (800 ms), 128 values missing");
    REQUIRE(place.files_in("out") == "b.fil.mean.h5");
    const std::vector<double> level = ResultReader(place / "out/b.fil.mean.h5").values("level");
    CHECK(std::ranges::count_if(level, [](double value) { return std::isnan(value); }) == 2 * 4);
    CHECK_CONTAINS(place.run("in/b.fil in/a.fil --join -o out").err, "1 skipped");
    CHECK_CONTAINS(place.run("in/b.fil -o out").err, "Moved out/b.fil.mean.h5");

    place.add_recording("in/c.fil", 512, 60000);
    const ProgramRun overlapping = place.run("in --join -o other");
    CHECK(overlapping.status == 1);
    CHECK_CONTAINS(overlapping.err, "overlap");
    CHECK(place.files_in("other").empty());
}

}  // namespace skymill::test
