#include <doctest/doctest.h>

#include <cmath>

#include "core/file.h"
#include "io/result/result_reader.h"
#include "io/simulate/simulation.h"
#include "support/files.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

/// A simulated recording that pads to the transform of the other tests.
struct Sky {
    explicit Sky(Simulation simulation) {
        simulation.channels = 32;
        simulation.foff = -8;
        simulation.bits = 8;
        simulate(path, simulation);
    }

    Table pulsars(std::vector<std::string> sets = {}, Count memory = 0) const {
        sets.emplace_back("dm_max=200");
        return run_pipeline("pulsars", path, {.memory = memory, .sets = sets}).tables.at("pulsars");
    }

    TemporaryFolder folder;
    std::string path = folder / "sky.fil";
};

const Simulation::Pulsar usual_pulsar{.period = 0.0893713, .dm = 68, .snr = 30, .width = 0.003};

void check_first(const Table& pulsars, double period, double tolerance) {
    REQUIRE(pulsars.rows() > 0);
    CHECK(std::abs(pulsars.column("period")[0] - period) < tolerance);
}

}  // namespace

TEST_CASE("pulsars gives one row for each of two pulsars, strongest first") {
    const Sky sky({.pulsars = {usual_pulsar, {.period = 0.6527, .dm = 150, .snr = 200}}});
    const Table pulsars = sky.pulsars();
    REQUIRE(pulsars.rows() == 2);
    check_first(pulsars, 0.6527, 2e-4);
    CHECK(std::abs(pulsars.column("period")[1] - 0.0893713) < 1e-5);
    CHECK(std::abs(pulsars.column("dm")[1] - 68) < 2);
    CHECK(pulsars.column("fold_snr")[1] > 20);
    CHECK(pulsars.attributes.at("period_frame") == Value("topocentric"));
}

TEST_CASE("pulsars finds nothing in white or red noise") {
    CHECK(Sky({.seed = 2}).pulsars().rows() == 0);
    CHECK(Sky({.seed = 3, .red_noise = 20}).pulsars().rows() == 0);
}

TEST_CASE("the candidates are the same in little memory, and for a wider range of DM") {
    const Sky sky({.pulsars = {usual_pulsar}});
    const Table ample = sky.pulsars();
    const Results tight = run_pipeline("pulsars", sky.path, {.memory = 12 << 20, .sets = {"dm_max=200"}});
    const Table wider = run_pipeline("pulsars", sky.path, {.sets = {"dm_max=400"}}).tables.at("pulsars");
    CHECK(tight.most_tiles > 1);
    for (const char* name : {"period", "dm", "sigma", "fold_snr"}) {
        CHECK(relative_rms(tight.tables.at("pulsars").column(name), ample.column(name)) < 1e-5);
        CHECK(relative_rms(wider.column(name), ample.column(name)) < 0.05);
    }
}

TEST_CASE("an accelerated pulsar is lost by the plain search, and found with acceleration_max") {
    const Sky sky({.pulsars = {{.period = 0.01237, .dm = 20, .snr = 16, .width = 0.002, .acceleration = 1.5e5}}});
    const RunSettings plain{.sets = {"dm_max=40"}};
    CHECK(run_pipeline("pulsars", sky.path, plain).tables.at("pulsars").rows() == 0);
    const Table found =
        run_pipeline("pulsars", sky.path, {.sets = {"dm_max=40", "acceleration_max=1.8e5"}}).tables.at("pulsars");
    REQUIRE(found.rows() == 1);
    check_first(found, 0.01237, 2e-6);
    CHECK(found.column("acceleration")[0] == doctest::Approx(1.5e5).epsilon(0.06));
    CHECK(found.column("fold_snr")[0] > 10);
}

TEST_CASE("periodic interference is listed apart, and zap removes a listed frequency") {
    const Sky sky({.pulsars = {usual_pulsar, {.period = 0.02, .dm = 0, .snr = 40, .width = 0.004}}});
    const Results results = run_pipeline("pulsars", sky.path, {.sets = {"dm_max=200"}});
    CHECK(results.tables.at("pulsars").rows() == 1);
    check_first(results.tables.at("pulsars"), 0.0893713, 1e-5);
    check_first(results.tables.at("undispersed"), 0.02, 1e-5);
    const Results zapped =
        run_pipeline("pulsars", sky.path, {.sets = {"dm_max=200", "zap={frequency: 50, harmonics: 10}"}});
    CHECK(zapped.tables.at("undispersed").rows() == 0);
    check_first(zapped.tables.at("pulsars"), 0.0893713, 1e-5);
}

TEST_CASE("search finds a burst and a pulsar on one dedispersion") {
    const Sky sky({.pulsars = {usual_pulsar}, .bursts = {{.time = 7, .dm = 120, .snr = 25}}});
    const Results results = run_pipeline("search", sky.path, {.sets = {"dm_max=200"}});
    check_first(results.tables.at("pulsars"), 0.0893713, 1e-5);
    REQUIRE(results.tables.at("bursts").rows() > 0);
    CHECK(std::abs(results.tables.at("bursts").column("time")[0] - 7) < 0.01);
}

TEST_CASE("fold writes its table as CSV and its profile as .bestprof") {
    const Sky sky({.pulsars = {usual_pulsar}});
    const ProgramRun run =
        run_skymill({"run", "fold", sky.path, "-o", sky.folder.path(), "--set", "period=89.4ms", "--set", "dm=60"});
    INFO(run.err);
    REQUIRE(run.status == 0);
    const Table pulsars = ResultReader(sky.folder / "sky.fil.fold.h5").table("pulsars");
    check_first(pulsars, 0.0893713, 1e-5);
    CHECK(std::abs(pulsars.column("dm")[0] - 68) < 2);
    CHECK_CONTAINS(read_text_file(sky.folder / "sky.fil.fold.pulsars.csv"),
                   "period,frequency,dm,acceleration,sigma,harmonics,fold_snr,beam");
    CHECK_CONTAINS(read_text_file(sky.folder / "sky.fil.fold.folds_cand0.bestprof"), "# P_topo (ms)      =  89.3");
}

TEST_CASE("PSR J1807-0847 is first, at its fundamental" * doctest::skip(no_recordings())) {
    for (const char* name :
         {"presto/GBT_J1807-0847.dat", "sigproc/GBT_J1807-0847.tim", "bl_hdf5/converted_J1807-0847.h5"}) {
        INFO(name);
        const Table pulsars = run_pipeline("pulsars", recording(name)).tables.at("pulsars");
        check_first(pulsars, 0.16371, 1e-5);
        CHECK(pulsars.column("fold_snr")[0] > 300);
    }
}

TEST_CASE("the pulsar of tutorial.fil is first" * doctest::skip(no_recordings())) {
    check_first(run_pipeline("pulsars", recording("sigproc/tutorial.fil")).tables.at("pulsars"), 0.25, 5e-5);
}

}  // namespace skymill::test
