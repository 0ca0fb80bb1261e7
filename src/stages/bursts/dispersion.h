#pragma once

namespace skymill {

/// In s MHz^2 cm^3/pc: the conventional 1/2.41e-4 of PRESTO, DSPSR and TEMPO.
inline constexpr double default_dispersion_constant = 1 / 2.41e-4;

inline constexpr const char* dm_unit = "pc cm^-3";

/// The seconds by which `frequency` arrives after `reference`, both in MHz.
constexpr double dispersion_delay(double dm, double frequency, double reference,
                                  double constant = default_dispersion_constant) {
    return constant * dm * (1 / (frequency * frequency) - 1 / (reference * reference));
}

}  // namespace skymill
