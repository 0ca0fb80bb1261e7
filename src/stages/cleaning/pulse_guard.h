#pragma once

#include <string>

#include "stages/cleaning/detector.h"

namespace skymill {

/// Keeps a detector from masking a bright pulse, which stands out in its cells just as interference does. The
/// difference is that a pulse goes on through the nearby channels, along its dispersion sweep. This is the host's side
/// of `is_broadband` in pulse_guard.cl.
struct PulseGuard {
    explicit PulseGuard(const Cells& cells);

    /// The built-in `file`, with the sizes that pulse_guard.cl needs.
    static ProgramSource program(const std::string& file);

    /// How many chunks later the slowest pulse reaches the furthest of the nearby channels, in the direction of rising
    /// index. It is negative where frequency rises with the index, since the pulse is then earlier there.
    int longest_lag;
    /// For `Cells::Launch`.
    Count chunks_each_side;
};

}  // namespace skymill
