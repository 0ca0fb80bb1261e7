#include <doctest/doctest.h>

#include <cmath>

#include "astro/dispersion.h"
#include "astro/epoch.h"
#include "astro/position.h"
#include "astro/sidereal.h"
#include "astro/site.h"

namespace skymill::test {

TEST_CASE("an epoch keeps nanoseconds over decades") {
    const Epoch start = Epoch(60000).after(45296.123456789);
    CHECK(std::abs(start.after(3e-9).seconds_since(start) - 3e-9) < 3e-11);
    CHECK(std::abs(start.after(1e9).after(-1e9).seconds_since(start)) < 3e-11);
    CHECK(start < start.after(1e-9));
    CHECK(start.residual() != 0);
    CHECK(Epoch(start.mjd(), start.residual()) == start);
}

TEST_CASE("an epoch carries whole days, and gives back the MJD that made it") {
    CHECK(Epoch(60000.75).after(43200) == Epoch(60001.25));
    CHECK(Epoch(60000.25).after(-43200).day() == 59999);
    CHECK(Epoch(60000, -1e-30).fraction() == 0);
    CHECK(Epoch(58543.330387241345).mjd() == 58543.330387241345);
    CHECK(Epoch(58543.330387241345).residual() == 0);
    CHECK(Epoch::from_date(2000, 1, 1) == Epoch(51544));
    CHECK(!Epoch::from_date(2023, 2, 29));
}

TEST_CASE("sidereal time agrees with Meeus's example for 1987 April 10") {
    const double greenwich = 13 + 10 / 60.0 + 46.1351 / 3600;
    CHECK(std::abs(local_sidereal_hours(Epoch(46895), 0) - greenwich) < 0.01 / 3600);
    CHECK(std::abs(local_sidereal_hours(Epoch(46895), 180) - (greenwich - 12)) < 0.01 / 3600);
}

TEST_CASE("sites are found by any of their names") {
    const Site* site = find_site("Green Bank");
    REQUIRE(site != nullptr);
    CHECK(site->longitude == -79.84);
    CHECK(find_site("gbt") == site);
    CHECK(find_site("nowhere") == nullptr);
}

TEST_CASE("angles on the sky hold across 0 hours and over the pole") {
    CHECK(degrees_between({23.5, 0}, {0.5, 0}) == doctest::Approx(15));
    CHECK(degrees_between({0, 89}, {12, 89}) == doctest::Approx(2));
    CHECK(sexagesimal(-0.5, 1) == "-00:30:00.0");
    CHECK(sexagesimal(1 - 1e-9, 3) == "01:00:00.000");
}

TEST_CASE("the smearing in a channel is the delay across it") {
    CHECK(dispersion_delay(100, 1000, 2000) == doctest::Approx(0.311203).epsilon(1e-6));
    CHECK(dispersion_smearing(100, 1400, 1) / dispersion_delay(100, 1399.5, 1400.5) ==
          doctest::Approx(1).epsilon(1e-6));
}

}  // namespace skymill::test
