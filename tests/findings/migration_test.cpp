// The files in format_1/ were written by skymill 0.1 and are never made again. They are of two simulated recordings:
//
//   sky.h5    a pulsar of 103.7 ms at DM 25, a stronger undispersed signal of 20 ms, and a burst at 9 s and DM 45
//   beams.h5  three beams, with that pulsar in beam 2, a burst at 3 s in beam 1, and an impulse in all at 6 s
//
// Each result has its pipeline in its attributes. stack.h5 sums three days with a pulsar of 1.337 s.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "candidates/burst.h"
#include "candidates/periodic.h"
#include "findings/searches.h"
#include "findings/summary.h"
#include "io/result/migration.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {
namespace {

ResultReader released(const std::string& name) {
    return ResultReader(source_file("tests/findings/format_1/" + name + ".h5"));
}

/// "group kind role search", for each table, in the order of the alphabet.
std::vector<std::string> types_of(const std::vector<NamedTable>& tables) {
    std::vector<std::string> types;
    types.reserve(tables.size());
    for (const auto& [group, table] : tables)
        types.push_back(group + " " + table.type.kind + " " + std::string(role_name(table.type.role)) + " " +
                        table.type.search);
    std::ranges::sort(types);
    return types;
}

using Texts = std::vector<std::string>;

}  // namespace

TEST_CASE("the tables of a released search get their types") {
    CHECK(types_of(released("sky.search").all_columns()) ==
          Texts{"bursts bursts candidates bursts", "cutouts burst_cutouts detail bursts",
                "events burst_events detail bursts", "flagging flagging detail ", "folds folds detail pulsars",
                "pulsars periodic candidates pulsars", "undispersed periodic rejected undispersed"});
}

TEST_CASE("released tables open whole, with the columns that stages declare today") {
    for (const char* name : {"beams.bursts", "beams.fold", "sky.pulsars", "sky.search", "sky.renamed", "stack"}) {
        const ResultReader result = released(name);
        for (const NamedTable& listed : result.all_outlines()) {
            INFO(result.path(), " /", listed.group);
            Table table = result.table(listed.group);
            const TableType type = table.type;
            CHECK(type == listed.table.type);
            CHECK(type.kind != "other");
            REQUIRE(table.arrays.size() == listed.table.arrays.size());
            for (const Array& array : table.arrays) CHECK_FALSE(array.values.empty());
            for (const TableSchema& schema : {burst_schema(""), burst_event_schema(""), burst_cutout_schema(""),
                                              periodic_schema(""), fold_schema("")}) {
                if (schema.type.kind == type.kind) CHECK_NOTHROW(table.conform_to(schema, "the migration"));
            }
        }
    }
}

TEST_CASE("released bursts get the ids that their events and cut-outs refer to") {
    const ResultReader result = released("beams.bursts");
    const std::vector<Burst> bursts = burst_format().rows(result.table("bursts"));
    REQUIRE(bursts.size() == 4);
    CHECK((bursts[0].interference && bursts[0].reason == "in 3 beams at once"));
    CHECK((bursts[3].id == 3 && bursts[3].beam == 1 && bursts[3].sample == 3000 && bursts[3].reason.empty()));
    CHECK(result.table("cutouts").column("burst") == std::vector{3.0});
    CHECK(std::ranges::count(result.table("events").column("burst"), 3) == bursts[3].members);
    CHECK(std::ranges::count(result.table("events").column("interference"), 0) == bursts[3].members);
    CHECK((bursts[3].group == no_group && std::isnan(bursts[3].dm_error)));
    const std::string summary = describe_findings(result);
    CHECK_CONTAINS(summary, "1 candidate in /bursts, besides 3 marked as interference:");
    CHECK_FALSE(contains(summary, " 6000 "));
}

TEST_CASE("released periodic candidates get their method, and the width of their fold") {
    const ResultReader searched = released("sky.pulsars");
    const PeriodicCandidate pulsar = periodic_format().rows(searched.table("pulsars")).at(0);
    CHECK(pulsar.period == doctest::Approx(0.1037).epsilon(1e-4).scale(0));
    CHECK((pulsar.method == "fourier" && pulsar.harmonics == 16 && !pulsar.interference));
    CHECK(pulsar.width == searched.table("folds").column("width").at(0));
    const PeriodicCandidate hum = periodic_format().rows(searched.table("undispersed")).at(0);
    CHECK((hum.interference && hum.reason == "not dispersed" && std::isnan(hum.width)));

    const Table given = released("beams.fold").table("pulsars");
    CHECK(given.column("id") == std::vector<double>{0, 1, 2});
    CHECK(given.column("beam")[0] == 2);
    CHECK(given.texts("method") == Texts(3, "given"));
    CHECK(released("beams.fold").table("folds").type.search == given.type.search);
}

TEST_CASE("a released result's pulsar is told from its interference under any names") {
    // In this order: the undispersed sources, their folds, the sifted sources, their folds, and the refined sources.
    const ResultReader result = released("sky.renamed");
    CHECK(types_of(result.all_columns()) == Texts{"a periodic rejected a", "b folds detail a",
                                                  "c periodic candidates c", "d folds detail c",
                                                  "e periodic candidates c"});
    CHECK(result.table("b").column("interference") == std::vector{1.0});
    const std::string summary = describe_findings(result);
    CHECK(summary.starts_with("1 candidate in /e:"));
    CHECK_CONTAINS(summary, " 0.1037");
    CHECK(summary.find("candidate", 3) == std::string::npos);
}

TEST_CASE("a released stack has candidates") {
    const ResultReader stack = released("stack");
    CHECK(types_of(stack.all_columns()) == Texts{"days stack_days detail ", "pulsars periodic candidates pulsars"});
    const PeriodicCandidate pulsar = periodic_format().rows(stack.table("pulsars")).at(0);
    CHECK(pulsar.period == doctest::Approx(1.337).epsilon(0.005).scale(0));
    CHECK((std::isnan(pulsar.dm) && pulsar.dm_hits == 0 && pulsar.sigma > 15));
}

TEST_CASE("two released burst searches in one result keep their own events and cut-outs") {
    std::vector<NamedTable> tables;
    for (const char* group : {"cutouts", "events", "bursts"}) {
        for (const std::string name : {"sky.search", "beams.bursts"})
            tables.push_back({name + group, released(name).columns(group)});
    }
    tables.push_back({"own", {{{"snr", "", {9}}}}});
    migrate_untyped_tables(tables, {});
    for (std::size_t i = 0; i < 6; ++i) CHECK(tables[i].table.type.search == tables[4 + i % 2].group);
    CHECK(tables_of_findings(tables).size() == 3);
}

TEST_CASE("collect and report read released results") {
    const TemporaryFolder folder;
    const std::string results = source_file("tests/findings/format_1");
    // The stack is not collected: it is the result of no recording.
    CHECK_CONTAINS(run_skymill({"collect", results}).err, "5 done, 11 candidates");
    const ProgramRun report = run_skymill({"report", results, "-o", folder / "a.html"});
    INFO(report.err);
    CHECK(report.status == 0);
}

}  // namespace skymill::test
