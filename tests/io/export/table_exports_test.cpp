#include <doctest/doctest.h>

#include <cmath>

#include "candidates/burst.h"
#include "core/error.h"
#include "core/file.h"
#include "io/export/exported.h"
#include "io/result/result_reader.h"
#include "support/file_size_limit.h"
#include "support/program.h"

using namespace skymill;
using namespace skymill::test;

namespace {

Table bursts() {
    Table table;
    for (const char* name : {"snr", "dm", "time", "width"}) table.columns.push_back({name});
    for (const char* name : {"sample", "beam", "dm_index", "members", "first_sample", "last_sample", "interference"}) {
        table.columns.push_back({.name = name, .integer = true});
    }
    table.attributes = {{"tsamp", 64e-6}};
    table.add_row({14.5, 475.25, 192000.000064, 8 * 64e-6, 3000000001, 0, 40, 12, 2999999990, 3000000010, 0});
    table.add_row({9, 0, 1, 64e-6, 15625, 0, 0, 1, 15625, 15625, 1});
    return table;
}

}  // namespace

TEST_CASE("an 8-sample pulse is 3 for Heimdall and FETCH, and 8 for PRESTO") {
    Exported run({{"b", "cand"}, {"b", "fetch"}, {"b", "singlepulse"}, {"b", "csv"}}, 1, "b");
    run.sink->add_table("b", bursts());
    run.sink->add_table("other", bursts());
    for (const std::string& name : run.folder.files()) CHECK(name.starts_with("."));
    CHECK(run.commit() == Names{"a.x.b.cand", "a.x.b.csv", "a.x.b.fetch.csv", "a.x.b.inf", "a.x.b.singlepulse",
                                "a.x.b_DM475.25.inf", "a.x.b_DM475.25.singlepulse.gz", "a.x.h5"});
    CHECK(read_text_file(run.folder / "a.x.b.cand") ==
          "14.5000\t3000000001\t192000.000064000\t3\t40\t475.2500\t12\t2999999990\t3000000010\n");
    CHECK(read_text_file(run.folder / "a.x.b.fetch.csv") ==
          "file,snr,stime,width,dm,label,chan_mask_path,num_files\n"
          "\"/data/a,b.fil\",14.5000,192000.000064000,3,475.2500,0,,1\n");
    CHECK(read_text_file(run.folder / "a.x.b.singlepulse") ==
          "# DM      Sigma      Time (s)     Sample    Downfact\n 475.25   14.50 192000.000064 3000000001       8\n");
    CHECK(read_text_file(run.folder / "a.x.b.csv") ==
          "snr,dm,time,width,sample,beam,dm_index,members,first_sample,last_sample,interference\n"
          "14.5,475.25,192000.000064,0.000512,3000000001,0,40,12,2999999990,3000000010,0\n"
          "9,0,1,6.4e-05,15625,0,0,1,15625,15625,1\n");
    CHECK(ResultReader(run.folder / "a.x.h5").outputs().size() == 1);
}

TEST_CASE("bursts that are early, wide or off the grid are listed as their programs can read them") {
    const Pulse early{.snr = 12, .dm = 500.37, .time = -0.25, .sample = -250, .width = 3, .dm_index = 7};
    const Pulse later{.snr = 9, .dm = 499.81, .time = 0.5, .sample = 500, .width = 0.005, .dm_index = 7};
    Exported run({{"b", "cand"}, {"b", "fetch"}, {"b", "singlepulse"}});
    run.sink->add_table("b", {.columns = burst_format().columns({{early, 0, 2, -1750, 1250}, {later, 1, 1, 498, 502}}),
                              .attributes = {{"tsamp", 0.001}}});
    CHECK(run.commit() == Names{"a.x.b.cand", "a.x.b.fetch.csv", "a.x.b.inf", "a.x.b.singlepulse", "a.x.b_DM500.37.inf",
                                "a.x.b_DM500.37.singlepulse.gz", "a.x.h5"});
    CHECK(read_text_file(run.folder / "a.x.b.cand")
              .starts_with("12.0000\t0\t-0.250000000\t12\t7\t500.3700\t2\t0\t1250\n"));
    CHECK_CONTAINS(read_text_file(run.folder / "a.x.b.fetch.csv"), ",12.0000,-0.250000000,12,500.3700,");
    CHECK_CONTAINS(
        read_text_file(run.folder / "a.x.b.singlepulse"),
        "\n 500.37   12.00      0.000000          0    3000\n 499.81    9.00      0.500000        500       5\n");
}

TEST_CASE("the events of a marked burst are left out too") {
    const Pulse pulse{.snr = 9, .dm = 10, .time = 0.5, .width = 0.001};
    Exported run({{"e", "fetch"}});
    run.sink->add_table("e", {.columns = burst_event_format().columns({{pulse, 0, true}, {pulse, 1, false}}),
                              .attributes = {{"tsamp", 0.001}}});
    run.commit();
    CHECK(std::ranges::count(read_text_file(run.folder / "a.x.e.fetch.csv"), '\n') == 2);
}

TEST_CASE("each beam has its own list of bursts") {
    Exported run({{"b", "cand"}}, 2);
    run.sink->add_table("b", bursts());
    CHECK(run.commit() == Names{"a.x.b_beam0.cand", "a.x.b_beam1.cand", "a.x.h5"});
    CHECK(read_text_file(run.folder / "a.x.b_beam1.cand").empty());
}

TEST_CASE("a profile is written with its period at the start, in milliseconds") {
    Table folds;
    folds.columns = {
        {"period", "s", {0.25, 1}}, {"dm", "", {30, 2}}, {"acceleration", "", {299.792458, 0}}, {"beam", "", {0, 0}}};
    folds.arrays = {{"profile", {{"candidate", 1}, {"phase", 5}}, {1, 2, 20, 3, NAN}}};
    folds.attributes = {{"tsamp", 0.001}, {"samples", Count{8000}}};
    folds.observation.start = Epoch(60000.5);
    Exported run({{"f", "bestprof"}});
    run.sink->add_table("f", folds);
    CHECK(run.commit() == Names{"a.x.f_cand0.bestprof", "a.x.h5"});
    const std::string text = read_text_file(run.folder / "a.x.f_cand0.bestprof");
    for (const char* line : {"# Epoch_topo       =  60000.500000000000\n", "# Data Folded      =  8000\n",
                             "# Profile StdDev   =  1.4826\n", "# Best DM          =  30.000\n",
                             "# P_topo (ms)      =  249.999 ", "# P'_topo (s/s)    =  2.5e-07 ",
                             "# P_bary (ms)      =  N/A\n", "###\n   0  1\n   1  2\n   2  20\n   3  3\n   4  3\n"}) {
        CHECK_CONTAINS(text, line);
    }
}

TEST_CASE("a format that does not suit the output is refused") {
    CHECK_NOTHROW(check_export({"b", "fil", "-"}, false));
    CHECK_THROWS_AS(check_export({"b", "cvs"}, true), UsageError);
    CHECK_CONTAINS(error_of([] { check_export({"b", "singlepulses"}, true); }), "did you mean 'singlepulse'");
    CHECK_CONTAINS(error_of([] { check_export({"b", "csv"}, false); }), "dat, tim, fil");
    CHECK_CONTAINS(error_of([] { check_export({"b", "dat", "-"}, false); }), "standard output");
    CHECK_CONTAINS(error_of([] { check_export({"b", "csv", "b.csv"}, true); }), "named after the result");
    Exported run({{"c", "bestprof"}});
    CHECK_CONTAINS(error_of([] { check_export_table("cand", {"periodic"}); }), "of the kind 'bursts'");
    CHECK_NOTHROW(check_export_table("csv", {"periodic"}));
    CHECK_CONTAINS(error_of([&] { run.sink->add_table("c", bursts()); }), "no profiles");
}

TEST_CASE("no export appears if the result cannot be written") {
    Exported run({{"b", "csv"}}, 1, "b");
    run.sink->add_table("b", bursts());
    const std::string error = error_of([&] {
        const FileSizeLimit full(1000);
        run.commit();
    });
    CHECK_CONTAINS(error, "File too large");
    run.sink.reset();
    CHECK(run.folder.files().empty());
}
