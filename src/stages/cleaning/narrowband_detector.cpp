// Brief narrowband interference: a cell whose mean or standard deviation stands out from the running level of its own
// channel. PRESTO's rfifind judges the same two statistics of such cells.
//
// Gaussian noise passes the default of 6 standard errors in about one cell in 10^8 or fewer, for long chunks. The
// margin is for real powers, which are skewed, and for the error of the running scale itself.

#include "stages/cleaning/detector.h"
#include "stages/cleaning/pulse_guard.h"

namespace skymill {
namespace {

StreamId add_narrowband(const Cells& cells, float threshold, const Parameters& /*parameters*/) {
    const PulseGuard guard(cells);
    return cells.add({.entry = "detect_narrowband",
                      .arguments = guard.after({threshold}),
                      .chunks_each_side = guard.chunks_each_side})[0];
}

}  // namespace

Detector narrowband_detector() {
    return {"narrowband", "6", "brief signals in a few channels", add_narrowband};
}

}  // namespace skymill
