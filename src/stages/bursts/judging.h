#pragma once

#include "candidates/burst.h"
#include "stages/bursts/pulse_fit.h"

namespace skymill {

/// Why a pulse is taken for interference, in words; empty if it is believed. With `dedispersed`, the channels were
/// already lined up in the recording, so a pulse from the sky has no sweep.
std::string reason_against(const PulseFit& fit, const SweptBand& band, double threshold, bool dedispersed);

inline constexpr const char* impulse_reason = "an undispersed impulse, which was masked before the search";

/// In how many beams a pulse is seen.
struct BeamCoincidence {
    Count beams = 1;
    /// In how many it is about as bright, if they are enough to mark it as interference; otherwise 0.
    Count alike = 0;
};

/// One for each row. A row is marked if it is about as bright in more than the share `coincidence` of all beams.
/// `sweep` is that of one unit of DM, in seconds.
std::vector<BeamCoincidence> compare_beams(const std::vector<Burst>& bursts, Count beams, double coincidence,
                                           double sweep);

/// Sets `group` of every row. The rows come strongest first.
void group_by_dm(std::vector<Burst>& bursts);

}  // namespace skymill
