#pragma once

#include <string>

#include "astro/epoch.h"

namespace skymill {

/// An hour of sidereal time, in ordinary seconds.
inline constexpr double seconds_per_sidereal_hour = 3600 / 1.002737909350795;

/// The local apparent sidereal time in hours, at a longitude in degrees east. UT1 is taken as UTC, which it follows to
/// within 0.9 s.
double local_sidereal_hours(const Epoch& utc, double longitude);

/// The same time of day, from 0 up to 24 hours.
double wrapped_hours(double hours);

/// A time of day as "05:30:12".
std::string clock_text(double hours);

}  // namespace skymill
