#pragma once

#include <vector>

#include "stages/cleaning/detector.h"

namespace skymill {

/// Keeps a detector from masking a bright pulse, which stands out in its cells just as interference does. The
/// difference is that a pulse goes on through the nearby channels, along its dispersion sweep. This is the host's side
/// of `may_be_pulse` in pulse_guard.cl.
struct PulseGuard {
    /// A pulse in a narrow part of the band must be over this many chunks to either side of each of its cells.
    static constexpr int brief_chunks = 3;

    /// The channels that a cell is compared with: `count` on each side, `stride` apart.
    struct Neighbours {
        int count = 1;
        int stride = 1;
    };

    explicit PulseGuard(const Cells& cells);

    /// `first`, followed by GUARD_PARAMETERS of pulse_guard.cl.
    std::vector<Argument> after(std::vector<Argument> first) const;

    /// Whatever fills half of these is spared, however long it lasts.
    Neighbours wide;
    /// What fills half of these is spared if it is brief.
    Neighbours narrow;
    /// How many chunks later the slowest pulse reaches the furthest of the narrow neighbours, in the direction of
    /// rising index. It is negative where frequency rises with the index, since the pulse is then earlier there.
    int longest_lag = 0;
    /// For `Cells::Launch`.
    Count chunks_each_side = 0;
};

}  // namespace skymill
