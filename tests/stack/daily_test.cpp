#include <doctest/doctest.h>

#include <cmath>

#include "core/error.h"
#include "io/result/result_reader.h"
#include "io/simulate/simulation.h"
#include "stack/made_days.h"

namespace skymill::test {
namespace {

constexpr double sidereal_day = 0.99726956633;
constexpr double faint_period = 0.7145;

/// Runs `daily` on 100 transits through the same patch, each starting a little earlier or later.
std::vector<std::string> hundred_days(const TemporaryFolder& folder, Simulation simulation) {
    simulation.samples = 17000;
    simulation.tsamp = 0.0125;
    simulation.channels = 4;
    simulation.beams = 2;
    simulation.fch1 = 111;
    simulation.foff = -0.1;
    simulation.bits = 8;
    std::vector<std::string> words{"run",   "daily",          "-o",    folder.path(),
                                   "--set", "site=pushchino", "--set", "lst_from=12:49:02",
                                   "--set", "lst_to=12:52:22"};
    std::vector<std::string> results;
    for (Count day = 0; day < 100; ++day) {
        simulation.tstart = 60000 + static_cast<double>(day) * sidereal_day + static_cast<double>(day % 5) / 86400;
        simulation.seed += 1;
        words.push_back(folder / fmt::format("{}.h5", day));
        results.push_back(folder / fmt::format("{}.daily.h5", day));
        simulate(words.back(), simulation);
    }
    const ProgramRun run = run_skymill(words);
    INFO(run.err);
    REQUIRE(run.status == 0);
    return results;
}

Table pulsars_in(const TemporaryFolder& folder, std::vector<std::string> results) {
    results.emplace_back("--force");
    const ProgramRun run = stack_into(folder / "stack.h5", results);
    INFO(run.err);
    REQUIRE(run.status == 0);
    return ResultReader(folder / "stack.h5").table("pulsars");
}

}  // namespace

TEST_CASE("a pulsar that no single day shows is first in a stack of 100 days") {
    const TemporaryFolder folder;
    const auto results = hundred_days(folder, {.pulsars = {{.period = faint_period, .dm = 27, .snr = 4.5, .beam = 1}}});
    for (const std::string& day : results) CHECK(pulsars_in(folder, {day}).rows() == 0);
    const Table pulsars = pulsars_in(folder, results);
    REQUIRE(pulsars.rows() == 1);
    CHECK(std::abs(pulsars.column("period")[0] - faint_period) < 3e-4);
    CHECK(pulsars.column("beam")[0] == 1);
    CHECK(ResultReader(folder / "stack.h5").attributes().at("days_used") == Value(Count{100}));
}

TEST_CASE("a stack of 100 days of noise, white above 1 Hz and red below, shows nothing") {
    const TemporaryFolder folder;
    CHECK(pulsars_in(folder, hundred_days(folder, {.seed = 1000, .red_noise = 1})).rows() == 0);
}

}  // namespace skymill::test
