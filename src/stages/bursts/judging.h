#pragma once

#include "candidates/burst.h"
#include "stages/bursts/pulse_fit.h"

namespace skymill {

/// Why a pulse is taken for interference, in words; empty if it is believed. With `dedispersed`, the channels were
/// already lined up in the recording, so a pulse from the sky has no sweep.
std::string reason_against(const PulseFit& fit, const SweptBand& band, double threshold, bool dedispersed);

inline constexpr const char* impulse_reason = "an undispersed impulse, which was masked before the search";

/// Sets `beams` of every row, and marks those that are about as bright in more than the share `coincidence` of all
/// beams. `sweep` is that of one unit of DM, in seconds.
void compare_beams(std::vector<Burst>& bursts, Count beams, double coincidence, double sweep);

/// Sets `group` of every row. The rows come strongest first.
void group_by_dm(std::vector<Burst>& bursts);

}  // namespace skymill
