#pragma once

namespace skymill {

/// m/s
inline constexpr double light_speed = 299'792'458;

/// In s MHz^2 cm^3/pc: the conventional 1/2.41e-4 of PRESTO, DSPSR and TEMPO.
inline constexpr double default_dispersion_constant = 1 / 2.41e-4;

}  // namespace skymill
