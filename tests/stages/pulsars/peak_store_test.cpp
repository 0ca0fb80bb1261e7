#include "stages/pulsars/peak_store.h"

#include <doctest/doctest.h>

namespace skymill {
namespace {

/// 64 trials with a bright source in 20 cells of each, and a faint one in cell 99 of trial 41.
std::vector<Peak> stored_peaks(bool backwards, Count apart = 0) {
    PeakStore whole({.axes = {{"time"}, {"dm", 64}, {"bin", 1000}}}, 100);
    PeakStore other = whole;
    for (Count i = 0; i < 64; ++i) {
        const Count trial = backwards ? 63 - i : i;
        PeakStore& store = trial < apart ? other : whole;
        const auto offer = [&](Count cell, Count score) {
            store.offer(store.place_of(trial, {0, 1}, {}), cell, static_cast<std::uint32_t>(score), [&] {
                return Peak{.frequency = static_cast<double>(cell + 1),
                            .sigma = static_cast<double>(score),
                            .snr = 1,
                            .duty = 0.1};
            });
        };
        for (Count cell = 0; cell < 20; ++cell) offer(cell, 1000 - std::abs(trial - 10));
        if (trial == 41) offer(99, 5);
    }
    whole.merge(other);
    const Table table = whole.table({.search = PeakSearch::ffa}, 0);
    CHECK(whole.dropped() == 0);
    return PeakList::of(table).peaks;
}

}  // namespace

TEST_CASE("a bright source is thinned along DM, and takes no faint one's place") {
    const std::vector<Peak> peaks = stored_peaks(false);
    REQUIRE(peaks.size() == 81);
    CHECK(peaks[0].dm == 10);
    CHECK(peaks[0].hits == 16);
    CHECK(peaks.back().frequency == 100);
    CHECK(peaks.back().dm == 41);
    const auto same_place = [](const Peak& a, const Peak& b) { return a.frequency == b.frequency && a.dm == b.dm; };
    CHECK(std::ranges::equal(peaks, stored_peaks(true), same_place));
    for (const Count apart : {3, 11, 60}) {
        const std::vector<Peak> merged = stored_peaks(false, apart);
        CHECK(std::ranges::equal(peaks, merged, same_place));
        CHECK(merged[0].hits == 16);
    }
}

TEST_CASE("peaks that are offered together are kept as those offered one by one") {
    PeakStore single({.axes = {{"time"}, {"dm", 64}, {"bin", 1000}}}, 500);
    PeakStore together = single;
    std::vector<TrialPlace> places(64);
    std::vector<PeakStore::Offer> offers;
    const auto make = [&](Count i) {
        return Peak{.frequency = static_cast<double>(offers[i].cell + 1),
                    .sigma = 1.0 * offers[i].score,
                    .snr = 1,
                    .duty = 0.1};
    };
    for (Count i = 0; i < 6400; ++i) {
        places[i / 100] = single.place_of(i / 100, {0, 1}, {});
        offers.push_back({&places[i / 100], i % 100, static_cast<std::uint32_t>(i * 7919 % 1009)});
        single.offer(places[i / 100], i % 100, offers[i].score, [&] { return make(i); });
    }
    together.offer_all(offers, make);
    const Table expected = single.table({.search = PeakSearch::ffa}, 0);
    const Table found = together.table({.search = PeakSearch::ffa}, 0);
    REQUIRE(expected.rows() == 400);
    for (const char* name : {"frequency", "dm", "sigma", "hits"}) CHECK(found.column(name) == expected.column(name));
}

}  // namespace skymill
