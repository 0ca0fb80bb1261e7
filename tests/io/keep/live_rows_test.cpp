#include <doctest/doctest.h>

#include <csignal>
#include <iostream>
#include <sstream>

#include "core/file.h"
#include "io/export/exports.h"
#include "io/result/result_file.h"
#include "io/result/result_reader.h"
#include "support/file_size_limit.h"
#include "support/files.h"
#include "support/rerun.h"

namespace skymill::test {
namespace {

constexpr Count picture_values = 6;
constexpr Count rows_in_batch = 100;
/// Enough to fill several chunks of each column, and several heaps of strings.
constexpr Count batches_in_all = 12;

/// Every cell follows from the id of its row.
Table numbered_rows(Range ids) {
    Table table{.columns = {Column::of_integers("id"), {"half", "s"}, Column::of_text("note")},
                .arrays = {{"picture", {{"candidate", ids.count}, {"pixel", picture_values, "MHz", 100, 2}}}},
                .attributes = {{"threshold", 7.0}},
                .observation = {.source_name = "Crab"},
                .type = {"glitches", TableRole::candidates}};
    for (Count id = ids.first; id < ids.end(); ++id) {
        const auto number = static_cast<double>(id);
        table.add_row({number, number / 2}, {id % 3 == 0 ? "" : fmt::format("the note on row {}, in words", id)});
        table.arrays[0].values.insert(table.arrays[0].values.end(), picture_values, static_cast<float>(id));
    }
    return table;
}

/// The rows of `group`, which must all be right.
Count right_rows(const std::string& path, const std::string& group) {
    const ResultReader result(path);
    if (!result.has(group)) return 0;
    const Table table = result.table(group);
    const Table expected = numbered_rows({0, table.rows()});
    CHECK(table.column("id") == expected.column("id"));
    CHECK(table.column("half") == expected.column("half"));
    CHECK(table.texts("note") == expected.texts("note"));
    CHECK(table.columns[0].integer);
    CHECK(table.type == expected.type);
    CHECK(table.observation.source_name == "Crab");
    const Array& picture = table.arrays.at(0);
    CHECK(picture.axes.at(1) == expected.arrays[0].axes[1]);
    CHECK(picture.values == numbered_rows({0, picture.axes[0].length}).arrays[0].values);
    return std::min(table.rows(), picture.axes[0].length);
}

std::unique_ptr<ResultSink> capture_with_csv(const std::string& path) {
    return with_exports(create_result(path, {.made_from = MadeFrom::pipe}), {{"a", "csv"}}, {},
                        [](const std::string&) { return true; });
}

/// It prints how many rows each table has been given, whenever the sink has returned.
void capture_two_tables(const std::string& path) {
    const auto sink = create_result(path, {.made_from = MadeFrom::pipe});
    std::cerr << "0\n";
    for (Count batch = 0; batch < batches_in_all; ++batch) {
        for (const char* group : {"a", "b"})
            sink->add_rows(group, numbered_rows({batch * rows_in_batch, rows_in_batch}));
        std::cerr << (batch + 1) * rows_in_batch << '\n';
    }
    for (const char* group : {"a", "b"}) sink->add_table(group, numbered_rows({0, batches_in_all * rows_in_batch + 1}));
    sink->commit({{"samples_read", Count{1}}});
}

std::string file_ending_in(const TemporaryFolder& folder, const std::string& ending) {
    for (const std::string& name : folder.files()) {
        if (name.ends_with(ending)) return folder / name;
    }
    return "";
}

}  // namespace

TEST_CASE("a capture and its csv grow by the rows found, and the whole table replaces them") {
    const TemporaryFolder folder;
    auto sink = capture_with_csv(folder / "x.h5");
    sink->add_rows("a", numbered_rows({0, 1}));
    sink->add_rows("a", numbered_rows({1, 2}));
    const std::string unfinished = file_ending_in(folder, ".unfinished.h5");
    CHECK(right_rows(unfinished, "a") == 3);
    CHECK(ResultReader(unfinished).columns("a").attributes == Attributes{{"threshold", 7.0}, {"unfinished", Count{1}}});
    CHECK(read_text_file(file_ending_in(folder, ".unfinished.a.csv")) ==
          "id,half,note\n0,0,\n1,0.5,\"the note on row 1, in words\"\n2,1,\"the note on row 2, in words\"\n");

    sink->add_table("first", numbered_rows({0, 2}));
    sink->add_table("a", numbered_rows({0, 1}));
    sink->commit({});
    sink.reset();
    CHECK(folder.files() == std::vector<std::string>{"x.a.csv", "x.h5"});
    CHECK(read_text_file(folder / "x.a.csv") == "id,half,note\n0,0,\n");
    CHECK(right_rows(folder / "x.h5", "a") == 1);
    const std::vector<NamedTable> tables = ResultReader(folder / "x.h5").all_columns();
    REQUIRE(tables.size() == 2);
    CHECK(tables[1].group == "a");
    CHECK(tables[1].table.attributes == Attributes{{"threshold", 7.0}});
}

TEST_CASE("the outputs in groups below a growing table outlast its replacement") {
    const TemporaryFolder folder;
    const auto sink = create_result(folder / "x.h5", {.made_from = MadeFrom::pipe});
    StreamSink& mask = sink->add_stream("a/mask", "data", {Element::float32, {{"time", unknown_length}}});
    const std::vector<float> values{1, 2};
    for (const char* group : {"a", "a/b"}) sink->add_rows(group, numbered_rows({0, 3}));
    mask.write({{0, 2}}, std::as_bytes(std::span(values)));
    for (const char* group : {"a", "a/b"}) sink->add_table(group, numbered_rows({0, 2}));
    sink->commit({});
    CHECK(right_rows(folder / "x.h5", "a") == 2);
    CHECK(right_rows(folder / "x.h5", "a/b") == 2);
    CHECK(ResultReader(folder / "x.h5").values("a/mask") == std::vector<double>{1, 2});
}

TEST_CASE("rows of another shape, a faulty whole table or a full disk cost a capture none of its rows") {
    const TemporaryFolder folder;
    auto sink = capture_with_csv(folder / "x.h5");
    sink->add_rows("a", numbered_rows({0, 3}));
    Table faulty = numbered_rows({3, 2});
    SUBCASE("another shape") {
        faulty.arrays[0].axes[1].length = 3;
        CHECK_CONTAINS(error_of([&] { sink->add_rows("a", faulty); }), "of the same shape");
    }
    SUBCASE("a faulty table") {
        faulty.columns[1].values.pop_back();
        CHECK_CONTAINS(error_of([&] { sink->add_table("a", faulty); }), "has 1 rows, not 2");
    }
    SUBCASE("a full disk") {
        const Table many = numbered_rows({0, 50'000});
        CHECK_CONTAINS(error_of([&] {
                           const FileSizeLimit full(200'000);
                           sink->add_table("a", many);
                       }),
                       "File too large");
    }
    sink.reset();
    CHECK(right_rows(file_ending_in(folder, ".unfinished.h5"), "a") == 3);
}

TEST_CASE("a capture that is killed at any write keeps the rows that it had taken") {
    if (const char* path = task_of_rerun()) return capture_two_tables(path);
    Count most = 0;
    for (int write = 1;; write += 5) {
        INFO(write);
        const TemporaryFolder folder;
        const ProgramRun run =
            run_shell(rerun_command(folder / "x.h5", on_cluster(fmt::format("CLUSTER_KILL_AT={}", write))));
        if (run.status == 0) break;
        REQUIRE(run.status == 128 + SIGKILL);
        Count taken = -1;
        std::istringstream lines(run.err);
        for (Count rows = 0; lines >> rows;) taken = rows;
        if (taken < 0) continue;
        const std::string kept = file_ending_in(folder, ".unfinished.h5");
        const Count a = right_rows(kept, "a");
        const Count b = right_rows(kept, "b");
        CHECK(std::min(a, b) >= taken);
        // The tables become whole together, since their ids change.
        CHECK((a > batches_in_all * rows_in_batch) == (b > batches_in_all * rows_in_batch));
        most = taken;
    }
    CHECK(most == batches_in_all * rows_in_batch);
}

}  // namespace skymill::test
