#pragma once

#include <vector>

#include "core/axis.h"

namespace skymill {

/// A band cut into parts of about an octave. A receiver that spans more has several amplifiers, and interference that
/// is common to one part is seldom common to the next. A band of up to 1.5 octaves is one part.
struct Octaves {
    explicit Octaves(const Axis& channel);

    Count count() const { return std::ssize(edges) / 2; }

    /// The first channel of each half of each part, and then the number of channels.
    std::vector<int> edges;
};

}  // namespace skymill
