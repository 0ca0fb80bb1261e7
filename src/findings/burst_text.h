#pragma once

#include <string>
#include <vector>

#include "candidates/burst.h"

namespace skymill {

/// "S/N 15.2, DM 475.30 +- 0.42, at 3.0004 s (MJD 60000.00003473), 8 ms wide, 1182-1582 MHz, beam 0"
std::string describe_burst(const Burst& burst);

/// Whether some believed row is in a group. None is in the results of skymill 0.1.
bool has_groups(const std::vector<Burst>& bursts);

/// What follows "3 candidates in /bursts": a clause on the groups, and a table of the strongest rows, in which every
/// group has one before any has a second.
std::string describe_groups(const std::vector<Burst>& bursts);

}  // namespace skymill
