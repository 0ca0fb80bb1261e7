#include <doctest/doctest.h>

#include <csignal>

#include "batch/workplace.h"
#include "core/error.h"
#include "support/pipeline.h"

namespace skymill::test {
namespace {

/// in/0.fil, and then a recording in 8 bits, for which the driver must compile the unpacking anew.
void add_two_kinds(Workplace& place) {
    place.add_archive(1);
    REQUIRE(place.shell("skymill simulate in/1.fil --samples 256 --channels 4 --bits 8").status == 0);
}

const std::string second_unpacking = "SKYMILL_CACHE_DIR=off FAULT_AT=clBuildProgram FAULT_TEXT=unpack.cl FAULT_SKIP=1 ";

std::string device_and_driver() {
    const DeviceInfo& info = device().info();
    return fmt::format("{} (driver: {} {})", info.name, info.platform, info.driver);
}

}  // namespace

TEST_CASE("a driver that crashes while it compiles is named with the kernel, and the result before it is kept") {
    for (const auto& [signal, cause] : {std::pair(SIGSEGV, "SIGSEGV"), {SIGABRT, "SIGABRT"}, {0, "it called exit"}}) {
        Workplace place;
        add_two_kinds(place);
        // The first result is still waiting for its name when the driver crashes.
        const ProgramRun run = place.run_with_fault(
            second_unpacking + fmt::format("FAULT_SIGNAL={} FAULT_SLOW=700", signal), "in/0.fil in/1.fil -o out");
        CHECK(run.status == 1);
        CHECK_CONTAINS(run.err, fmt::format("error: the OpenCL driver crashed ({}) while it compiled unpack.cl for {}",
                                            cause, device_and_driver()));
        CHECK(place.is_mean_of("out/0.fil.mean.h5", "in/0.fil"));
        CHECK(place.logged("out", "done") == 1);
        CHECK_CONTAINS(place.run("in/0.fil in/1.fil -o out").err, "1 done, 1 skipped");
    }
}

TEST_CASE("a built-in kernel that the driver refuses fails its recording, and is no fault of the pipeline") {
    Workplace place;
    add_two_kinds(place);
    const ProgramRun run = place.run_with_fault(second_unpacking + "FAULT_TIMES=1000", "in/0.fil in/1.fil -o out");
    CHECK_CONTAINS(run.err, "in/1.fil: unpack.cl does not compile for " + device_and_driver());
    CHECK_CONTAINS(run.err, "1 done, 1 failed");
    CHECK(place.run_with_fault("SKYMILL_CACHE_DIR=off FAULT_AT=clBuildProgram FAULT_TIMES=1000", "in/1.fil").status ==
          1);
}

TEST_CASE("Ctrl-C while the driver compiles is an ordinary stop") {
    // With empty caches, the first file that is renamed there is one that PoCL's compiler deletes when a signal comes.
    const std::string stop =
        "SKYMILL_CACHE_DIR=off POCL_CACHE_DIR=$PWD/cold FAULT_AT=rename FAULT_TEXT=/cold/ "
        "FAULT_COMMAND='kill -INT $PPID; sleep 0.3'";
    Workplace place;
    place.add_recording("a.fil", 5000);
    const ProgramRun piped = place.run_with_fault(stop, "- -o out <a.fil");
    CHECK_MESSAGE(piped.status == 0, piped.err);
    CHECK(place.files_in("out") == "stdin.mean.h5");

    place.shell("rm -r cold");
    place.add_archive(30);
    const ProgramRun batch = place.run_with_fault(stop, "in -o batch");
    CHECK_MESSAGE(batch.status == 130, batch.err);
    CHECK(place.logged("batch", "failed") == 0);
}

TEST_CASE("an HDF5 without thread safety that is loaded in place of the build's is refused") {
    Workplace place;
    place.add_archive(2);
    const ProgramRun run = place.run_with_fault("FAULT_AT=H5is_library_threadsafe", "in -o out");
    CHECK(run.status == 1);
    CHECK_CONTAINS(run.err, "is not thread-safe");
}

}  // namespace skymill::test
