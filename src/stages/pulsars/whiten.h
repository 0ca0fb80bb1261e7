#pragma once

#include "stages/stage.h"

namespace skymill {

/// The `bin` axis of the spectra of real series: last in the row, in Hz, evenly spaced from 0. Throws otherwise.
const Axis& frequency_axis(const StreamInfo& spectra);

}  // namespace skymill
