#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "core/count.h"

namespace skymill {

/// Tells signed integers from unsigned ones, where writers disagree on what a header means. Noise fills neighbouring
/// values, so signed samples lie on both sides of the step from the last code to the first, and unsigned ones on both
/// sides of the middle. The four codes at those steps are not counted, since clipping and padding pile up there.
class SignSurvey {
public:
    /// `samples` are little-endian, of `width` bytes each: 1 or 2.
    void add(std::span<const std::byte> samples, Count width = 1);

    /// Nothing unless the samples plainly show one or the other.
    std::optional<bool> is_signed() const;
    /// Whether there are samples on both sides of zero, if they are signed.
    bool straddles_zero() const { return across(0) > 0; }

private:
    /// The samples near `step`, on the side of it that has fewer.
    Count across(int step) const;

    /// By the highest byte.
    std::array<Count, 256> counts_{};
    /// Just above zero and just below, for 16-bit samples too small to show in that byte.
    std::array<Count, 2> small_{};
};

}  // namespace skymill
