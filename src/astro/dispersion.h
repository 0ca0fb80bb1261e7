#pragma once

// The cold-plasma dispersion law: a signal at frequency f is delayed by k DM / f^2.

namespace skymill {

inline constexpr const char* dm_unit = "pc cm^-3";

/// The k of the law, in s MHz^2 cm^3/pc. PRESTO, DSPSR and TEMPO all take the conventional 1/2.41e-4 rather than the
/// value that follows from the physical constants, so published DMs assume it.
inline constexpr double default_dispersion_constant = 1 / 2.41e-4;

/// The seconds by which `frequency` arrives after `reference`, both in MHz.
constexpr double dispersion_delay(double dm, double frequency, double reference,
                                  double constant = default_dispersion_constant) {
    return constant * dm * (1 / (frequency * frequency) - 1 / (reference * reference));
}

/// The seconds over which a pulse is smeared within one channel of `width` about `frequency`, both in MHz.
double dispersion_smearing(double dm, double frequency, double width, double constant = default_dispersion_constant);

}  // namespace skymill
