#include "astro/sidereal.h"

#include <erfa.h>
#include <erfam.h>
#include <fmt/format.h>

#include <cmath>

namespace skymill {

double local_sidereal_hours(const Epoch& utc, double longitude) {
    // ERFA also asks for terrestrial time, but only for precession and nutation, which UTC places well enough.
    const double julian_day = ERFA_DJM0 + utc.day();
    const double greenwich = eraGst06a(julian_day, utc.fraction(), julian_day, utc.fraction());
    return wrapped_hours(greenwich * ERFA_DR2D / 15 + longitude / 15);
}

double wrapped_hours(double hours) {
    return hours - 24 * std::floor(hours / 24);
}

std::string clock_text(double hours) {
    const long long seconds = std::llround(wrapped_hours(hours) * 3600) % 86400;
    return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace skymill
