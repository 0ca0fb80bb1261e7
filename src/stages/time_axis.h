#pragma once

#include "core/axis.h"
#include "core/error.h"

namespace skymill {

inline constexpr const char* no_sampling_time =
    "the recording does not give its sampling time; add --set input.tsamp=...";

/// Throws UsageError where `axis` has coordinates of its own, as after a selection by a list.
inline void require_even_spacing(const Axis& axis) {
    if (axis.values.empty()) return;
    fail<UsageError>("'{}' must be evenly spaced; select a range of it, not a list", axis.name);
}

/// Throws unless the samples of `time` are `time.step` seconds apart.
inline void require_sampling_time(const Axis& time) {
    require_even_spacing(time);
    if (time.unit != "s") throw Error(no_sampling_time);
}

}  // namespace skymill
