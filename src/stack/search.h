#pragma once

#include "stack/stack.h"
#include "stages/pulsars/sifting.h"
#include "stages/pulsars/zap.h"

namespace skymill {

struct StackSearch {
    double threshold = default_pulsar_threshold;
    Count harmonics = 16;
    double shortest_period = default_shortest_period;
    double longest_period = default_longest_period;
    std::vector<Zap> zaps;
};

/// The table /pulsars, with no DM and no fold. Throws Error if the periods asked for are not in the spectra.
Table search_stack(const Stack& stack, const StackSearch& search);

}  // namespace skymill
