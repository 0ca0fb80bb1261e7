#pragma once

#include "core/count.h"

namespace skymill {

struct SampleLevels {
    double mean = 0;
    double noise = 1;
};

/// Levels at which rounding to `bits` loses little of the noise, and bright signals have room.
constexpr SampleLevels usual_levels(Count bits) {
    switch (bits) {
        case 1:
            return {0.5, 1};
        case 2:
            return {1.5, 1};
        case 4:
            return {7.5, 2.5};
        case 8:
            return {96, 12};
        case 16:
            return {10000, 1000};
        default:
            return {10, 1};
    }
}

}  // namespace skymill
