#include <doctest/doctest.h>

#include "stages/bursts/pulse_catalogue.h"

namespace skymill::test {
namespace {

/// A catalogue of samples of 1 ms, with one finder.
PulseCatalogue empty_catalogue(Count beams) {
    PulseCatalogue catalogue({.band = SweptBand::summed(1, 1500, 1200),
                              .time = {.name = "time", .step = 1e-3},
                              .beams = {"beam", beams},
                              .tsamp = 1e-3,
                              .dms = {0, 500},
                              .dm_indices = {0, 1},
                              .widest = 1000});
    catalogue.add_finder();
    return catalogue;
}

void add_row(PulseCatalogue& catalogue, Count beam, Count time, double snr, const std::string& reason = "") {
    const auto pulse = std::make_shared<FoundPulse>();
    pulse->time = pulse->model.first = pulse->model.last = static_cast<double>(time);
    pulse->width = 2;
    pulse->dm = 100;
    pulse->band = {0, 1};
    pulse->snr = snr;
    pulse->beam = beam;
    pulse->reason = reason;
    catalogue.add(pulse);
}

/// Adds a pulse to the first `beams` beams every 20 samples, and has all of the catalogue's beams pass it.
void add_storm(PulseCatalogue& catalogue, Count beams, Range times, const std::string& reason) {
    for (Count time = times.first; time < times.end(); time += 20) {
        for (Count beam = 0; beam < beams; ++beam)
            add_row(catalogue, beam, time, static_cast<double>(20 + (time / 20 + 7 * beam) % 31), reason);
        for (Count beam = 0; beam < catalogue.search().beams.length; ++beam)
            catalogue.pass(0, beam, static_cast<double>(time));
    }
}

Count faint_rows(const std::vector<Burst>& rows, bool interference) {
    return std::ranges::count_if(rows,
                                 [&](const Burst& row) { return row.snr == 8 && row.interference == interference; });
}

}  // namespace

TEST_CASE("too many marked rows give way in their own beam and stretch, and a believed one never does") {
    PulseCatalogue catalogue = empty_catalogue(20);
    add_row(catalogue, 0, 0, 8, "undispersed");
    add_row(catalogue, 0, 50'010, 8);
    add_row(catalogue, 1, 60'010, 8, "undispersed");
    add_storm(catalogue, 1, {20'000, 600'000}, "undispersed");
    const PulseCatalogue::Findings& found = catalogue.findings();
    CHECK(found.bursts.size() <= 10'002);
    CHECK(std::ssize(found.bursts) + found.rows_dropped == 30'003);
    CHECK(faint_rows(found.bursts, true) == 2);
    CHECK(faint_rows(found.bursts, false) == 1);
}

TEST_CASE("a dispersed storm in every beam gives way too, and what is left of it stays marked") {
    PulseCatalogue catalogue = empty_catalogue(4);
    add_row(catalogue, 2, 50'010, 8);
    add_storm(catalogue, 4, {0, 2'100'000}, "");
    const PulseCatalogue::Findings& found = catalogue.findings();
    CHECK(found.bursts.size() <= 200'000);
    CHECK(std::ssize(found.bursts) + found.rows_dropped == 420'001);
    CHECK(faint_rows(found.bursts, false) == 1);
    CHECK(std::ranges::count(found.bursts, coincidence_reason(4), &Burst::reason) == std::ssize(found.bursts) - 1);
}

}  // namespace skymill::test
