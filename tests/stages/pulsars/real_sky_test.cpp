#include <doctest/doctest.h>

#include <cmath>

#include "candidates/periodic.h"
#include "io/simulate/simulation.h"
#include "support/files.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

using Sources = std::vector<PeriodicCandidate>;

/// The shipped pipeline on a simulated recording of 32 channels.
struct Pointing {
    explicit Pointing(Simulation sky, const std::string& pipeline = "pulsars",
                      std::vector<std::string> sets = {"dm_max=120"}) {
        sky.channels = 32;
        sky.foff = -8;
        sky.bits = 8;
        const TemporaryFolder folder;
        simulate(folder / "sky.h5", sky);
        results = run_pipeline(pipeline, folder / "sky.h5", {.sets = std::move(sets)});
        believed = rows("pulsars");
    }

    Sources rows(const std::string& table) const { return periodic_format().rows(results.tables.at(table)); }

    Results results;
    Sources believed;
};

/// Null if no row has this period.
const PeriodicCandidate* row_at(const Sources& rows, double period, double within = 2e-3) {
    const auto found = std::ranges::find_if(
        rows, [&](const PeriodicCandidate& row) { return std::abs(row.period / period - 1) < within; });
    return found == rows.end() ? nullptr : &*found;
}

/// The believed rows must be one for each of `periods`.
void expect_only(const Pointing& pointing, const std::vector<double>& periods) {
    std::string listed;
    for (const PeriodicCandidate& row : pointing.believed)
        listed += fmt::format("{:.6g} s at DM {:.1f}; ", row.period, row.dm);
    INFO(listed);
    REQUIRE(pointing.believed.size() == periods.size());
    for (const double period : periods) REQUIRE(row_at(pointing.believed, period) != nullptr);
}

/// 262 s.
constexpr double slow_sample = 0.016;

}  // namespace

TEST_CASE("a slow and narrow pulsar is found by fast folding under red noise") {
    const Pointing pointing(
        {.tsamp = slow_sample, .red_noise = 0.3, .pulsars = {{.period = 7.7123, .dm = 60, .snr = 15, .width = 0.04}}});
    expect_only(pointing, {7.7123});
    const PeriodicCandidate& row = pointing.believed[0];
    CHECK(row.method == search_method::ffa);
    CHECK(std::abs(row.period - 7.7123) < 4 * row.period_error);
    CHECK(std::abs(row.dm - 60) < 4 * row.dm_error);
}

TEST_CASE("a very slow pulsar is one row, and not its harmonics, however bright") {
    for (const double snr : {60, 1000}) {
        expect_only(
            Pointing({.tsamp = slow_sample, .pulsars = {{.period = 23.535, .dm = 60, .snr = snr, .width = 0.12}}}),
            {23.535});
    }
}

TEST_CASE("the baseline neither weakens a wide pulse nor digs troughs beside it") {
    const Pointing search({.tsamp = slow_sample, .pulsars = {{.period = 11.8, .dm = 100, .snr = 25, .width = 2.4}}});
    REQUIRE(search.believed.size() == 1);
    CHECK(row_at(search.believed, 11.8, 5e-3) != nullptr);

    const Simulation sky{.tsamp = slow_sample, .pulsars = {{.period = 30, .dm = 60, .snr = 100, .width = 1.5}}};
    const Pointing fold(sky, "fold", {"period=30", "dm=60"});
    CHECK(fold.believed.at(0).fold_snr > 85);
    CHECK(std::ranges::min(fold.results.tables.at("folds").array("profile")->values) > -4);
    // The data cannot tell this DM, so the given one stays.
    CHECK(fold.believed[0].dm == 60);
    CHECK(fold.believed[0].dm_error > 15);
}

TEST_CASE("a pulsar that only its fold lifts over the threshold is believed") {
    const Simulation sky{.pulsars = {{.period = 0.150731, .dm = 20, .snr = 13, .width = 0.0015}}};
    const Pointing pointing(sky, "pulsars", {"dm_max=60", "peaks.harmonics=8", "slow.period_min=2"});
    expect_only(pointing, {0.150731});
    CHECK(Pointing(sky, "pulsars", {"dm_max=60", "peaks.harmonics=8", "slow.period_min=2", "sources.threshold=4"})
              .believed.empty());
}

TEST_CASE("transmitters in a few channels and the mains stay in the result, with their reasons and their folds") {
    const Pointing pointing({.pulsars = {{.period = 0.41873, .dm = 70, .snr = 18, .width = 0.012}},
                             .transmitters = {{.channel = 5, .level = 2.5, .period = 0.0731, .duty = 0.2},
                                              {.channel = 20, .level = 2.5, .period = 0.01917, .duty = 0.3}},
                             .mains = {{.frequency = 60, .level = 0.3}}},
                            "pulsars", {"dm_max=120", "clean.periodic=0", "clean.iqrm=0", "clean.zdot=0"});
    expect_only(pointing, {0.41873});
    CHECK(pointing.believed[0].band_share > 0.6);
    const Sources rejected = pointing.rows("undispersed");
    const Sources folds = pointing.rows("folds");
    for (const auto& [period, reason] :
         {std::pair{0.0731, "of the band"}, {0.01917, "of the band"}, {1 / 60.0, "mains at 60 Hz"}}) {
        const PeriodicCandidate* row = row_at(rejected, period);
        REQUIRE(row != nullptr);
        CHECK(row->interference);
        CHECK_CONTAINS(row->reason, reason);
        CHECK(std::ranges::count(folds, row->id, &PeriodicCandidate::id) == 1);
    }
}

TEST_CASE("interference does not explain away a pulsar on its harmonic at another DM") {
    const Pointing pointing({.pulsars = {{.period = 0.5, .dm = 0, .snr = 100, .width = 0.01},
                                         {.period = 1 / 76.02, .dm = 70, .snr = 25, .width = 0.003}}});
    expect_only(pointing, {1 / 76.02});
    const Sources rejected = pointing.rows("undispersed");
    REQUIRE(row_at(rejected, 0.5) != nullptr);
    CHECK(row_at(rejected, 0.5)->reason == undispersed_reason);
}

TEST_CASE("a faint pulsar is found beside a very bright one, which is one row at its own DM") {
    const Pointing pointing({.pulsars = {{.period = 0.7145, .dm = 26.8, .snr = 3000, .width = 0.007},
                                         {.period = 0.01575, .dm = 100, .snr = 25, .width = 0.003}}});
    expect_only(pointing, {0.7145, 0.01575});
    CHECK(std::abs(pointing.believed[0].dm - 26.8) < 0.5);
    CHECK(pointing.believed[0].id == 0);
}

TEST_CASE("a pulsar whose pulses vary widely is one row") {
    expect_only(Pointing({.pulsars = {{.period = 0.2137, .dm = 60, .snr = 80, .width = 0.01, .variation = 1.5}}}),
                {0.2137});
}

TEST_CASE("the nearest pulsars are believed") {
    expect_only(Pointing({.pulsars = {{.period = 0.25307, .dm = 2.97, .snr = 40, .width = 0.005},
                                      {.period = 0.0717, .dm = 2.4, .snr = 30, .width = 0.003}}}),
                {0.25307, 0.0717});
}

TEST_CASE("the fold takes the longer period where every second pulse is weaker") {
    const Simulation::Pulsar pulse{.period = 0.0731, .dm = 40, .snr = 50, .width = 0.003, .phase = 0.2};
    Simulation::Pulsar interpulse = pulse;
    interpulse.snr = 35;
    interpulse.phase = 0.7;
    expect_only(Pointing({.pulsars = {pulse, interpulse}}), {0.0731});
}

TEST_CASE("a signal whose DM cannot be told is interference if every beam has it") {
    Simulation sky{
        .beams = 4, .tsamp = slow_sample, .pulsars = {{.period = 3.1, .dm = 50, .snr = 30, .width = 0.4, .beam = 2}}};
    sky.pulsars.push_back({.period = 4.37, .dm = 0, .snr = 30, .width = 0.5, .beam = Simulation::every_beam});
    const Pointing pointing(sky);
    expect_only(pointing, {3.1});
    CHECK(pointing.believed[0].beam_share == 0);
    const Sources rejected = pointing.rows("undispersed");
    REQUIRE(row_at(rejected, 4.37) != nullptr);
    CHECK(row_at(rejected, 4.37)->reason == "in 4 beams at once");
}

TEST_CASE("sparks give no pulsar, and do not pull a slow one's DM aside") {
    Simulation sky{.tsamp = slow_sample / 2};
    for (int i = 0; i < 14; ++i)
        sky.broadband.push_back({.time = 3 + std::fmod(i * i * 17.77, 125), .snr = 40 + 4.0 * i, .width = 0.1});
    CHECK(Pointing(sky).believed.empty());
    sky.pulsars = {{.period = 4.321, .dm = 90, .snr = 22, .width = 0.04}};
    const Pointing pointing(sky);
    expect_only(pointing, {4.321});
    CHECK(std::abs(pointing.believed[0].dm - 90) < 4 * pointing.believed[0].dm_error);
}

TEST_CASE("sources beyond the folds that are allowed are listed, with a warning") {
    const Pointing pointing(
        {.pulsars = {{.period = 0.0893713, .dm = 68, .snr = 30}, {.period = 0.0317, .dm = 30, .snr = 25}}}, "pulsars",
        {"dm_max=120", "pulsars.top=1"});
    CHECK(row_at(pointing.believed, 0.0893713) != nullptr);
    CHECK(row_at(pointing.believed, 0.0317) != nullptr);
    CHECK_CONTAINS(pointing.results.warnings.at(0), "raise 'top'");
}

TEST_CASE("the interference at Green Bank and at ASKAP gives no pulsar" * doctest::skip(no_recordings())) {
    CHECK(run_pipeline("pulsars", recording("presto/GBT_J1807-0847.dat")).tables.at("pulsars").rows() == 1);
    CHECK(run_pipeline("pulsars", recording("sigproc/your_28.fil"), {.sets = {"dm_max=300"}})
              .tables.at("pulsars")
              .rows() == 0);
}

}  // namespace skymill::test
