// Finds brief narrowband interference; see src/stages/cleaning/narrowband_detector.cpp.

#include "pulse_guard.cl"

kernel void detect_narrowband(STATISTICS, VIEW(int, mask), CELL_PARAMETERS, float threshold, GUARD_PARAMETERS) {
    const Guard guard = GIVEN_GUARD;
    const Place own = OWN_PLACE(mask);
    if (own.spectrum.row >= mask_end) return;
    const float surplus = excess(PASS_STATISTICS, own.spectrum, own.channel) - threshold;
    IN_FRAMES(mask, own.spectrum.row, own.index) =
        surplus > 0 && !may_be_pulse(PASS_STATISTICS, own.spectrum, own.channel, surplus, guard);
}
