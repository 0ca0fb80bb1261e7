// Long weak runs in a few channels, found by Kadane's algorithm for the largest sum of consecutive terms, as in the
// kadaneF filter of PulsarX (Men et al. 2023, A&A 679, A20). The terms are the cells' means in standard errors, of one
// channel and of three together, and of either sign. No cell of such a run need stand out alone.
//
// Each term is clipped at 3, and a run has at least four chunks, so one bright pulse does not make a run. Gaussian
// noise passes the default of 5 in about one cell in 10^5. A run that the nearby channels share is spared as a wide
// pulse.

#include "stages/cleaning/detector.h"
#include "stages/cleaning/pulse_guard.h"

namespace skymill {
namespace {

StreamId add_long_runs(const Cells& cells, float threshold, const Parameters& /*parameters*/) {
    const PulseGuard guard(cells);
    const auto shifts = cells.add({.entry = "shifts_of_means", .outputs = {cells.info(Element::float32)}});
    return cells.add({.entry = "detect_long_runs",
                      .arguments = guard.after({threshold, guard.chunks_each_side}),
                      .inputs = shifts,
                      .chunks_each_side = guard.chunks_each_side})[0];
}

}  // namespace

Detector long_run_detector() {
    return {"long_runs", "5", "long weak runs in a few channels", add_long_runs};
}

}  // namespace skymill
