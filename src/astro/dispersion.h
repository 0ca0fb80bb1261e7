#pragma once

#include "core/physics.h"

namespace skymill {

inline constexpr const char* dm_unit = "pc cm^-3";

/// The seconds by which `frequency` arrives after `reference`, both in MHz.
constexpr double dispersion_delay(double dm, double frequency, double reference,
                                  double constant = default_dispersion_constant) {
    return constant * dm * (1 / (frequency * frequency) - 1 / (reference * reference));
}

}  // namespace skymill
