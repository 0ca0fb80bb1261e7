#pragma once

namespace skymill {

/// In m/s.
inline constexpr double light_speed = 299'792'458;

inline constexpr double seconds_per_day = 86400;

}  // namespace skymill
