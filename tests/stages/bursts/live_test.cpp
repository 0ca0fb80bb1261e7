#include <doctest/doctest.h>

#include <cmath>

#include "io/result/result_reader.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {

TEST_CASE("a live search prints a burst within ten seconds of sky, and keeps it and its cut-out when it is killed") {
    const TemporaryFolder folder;
    // The pipe stays open after its 15 s. The loop gives up only if nothing comes for two minutes.
    const ProgramRun run = run_shell("cd " + shell_word(folder / "") + R"(
        "$SKYMILL" simulate sky.fil --duration 15s --bits 8 --burst time=5,dm=300,snr=25,width=8ms >/dev/null
        mkfifo pipe
        "$SKYMILL" run bursts - -o out <pipe 2>said & search=$!
        exec 3>pipe
        cat sky.fil >&3
        kept='import glob, h5py; f = h5py.File(glob.glob("out/*.h5")[0], locking=False); f["cutouts/burst"][0]'
        for turn in {1..480}; do grep -q Candidate said && python3 -c "$kept" 2>/dev/null && break; sleep 0.25; done
        kill -KILL $search
        wait $search
        cat said >&2
        mv out/*.h5 kept.h5)");
    CHECK_CONTAINS(run.err, "Candidate in /bursts: S/N 2");
    const ResultReader result(folder / "kept.h5");
    const Table bursts = result.table("bursts");
    REQUIRE(bursts.rows() == 1);
    CHECK(std::abs(bursts.column("dm")[0] - 300) < 5);
    CHECK(std::abs(bursts.column("time")[0] - 5) < 0.005);
    const Table cutouts = result.table("cutouts");
    CHECK(cutouts.column("burst") == bursts.column("id"));
    CHECK(std::ranges::max(cutouts.array("dm_time")->values) > 14);
}

}  // namespace skymill::test
