#pragma once

#include <cstdint>
#include <vector>

#include "core/axis.h"
#include "stages/setting.h"

namespace skymill {

/// A known interference frequency, in Hz. Its nth harmonic is n times as wide.
struct Zap {
    double frequency = 0;
    double width = 0.1;
    Count harmonics = 1;
};

/// A list whose items are a frequency, several with commas between them, or {frequency, width, harmonics}.
std::vector<Zap> parse_zaps(const Setting& list);

/// The entries of `frequencies`, an axis in Hz that starts at 0, that `zaps` cover: two bins to each side at least.
std::vector<Range> zapped_entries(const std::vector<Zap>& zaps, const Axis& frequencies, Count entries_per_bin);

/// A bit for each of `entries`, which is set within `ranges`. It is empty if they are.
std::vector<std::uint32_t> zap_mask(const std::vector<Range>& ranges, Count entries);

}  // namespace skymill
