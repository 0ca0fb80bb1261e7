// The steps of the baseline that `normalize` removed; see src/stages/cleaning/baseline_steps.h.

#include "views.cl"

// A mask covers a whole chunk, so a few samples tell it from an impulse or a dropped packet.
bool is_unmasked(VIEW(const float, cleaned), long line, long first, long chunk) {
    const long length = min(chunk, cleaned_end - first);
    for (int i = 1; i < 8 && length > 0; i += 2) {
        if (!isnan(IN_SERIES(cleaned, line, first + length * i / 8))) return true;
    }
    return false;
}

// `running` has a level and a scale for each chunk of each line.
kernel void baseline_steps(VIEW(const float, running), VIEW(const float, cleaned), VIEW(float, steps), long lines,
                           long chunk) {
    const Division place = divide_index(get_global_id(0), steps_end - steps_first);
    const long line = place.quotient;
    const long row = steps_first + place.remainder;
    if (line >= lines) return;
    float step = 0;
    if (row > 0 && is_unmasked(PASS(cleaned), line, (row - 1) * chunk, chunk) &&
        is_unmasked(PASS(cleaned), line, row * chunk, chunk)) {
        const float2 before = vload2(0, &IN_FRAMES(running, row - 1, 2 * line));
        const float2 after = vload2(0, &IN_FRAMES(running, row, 2 * line));
        step = 2 * (after.x - before.x) / (after.y + before.y);
    }
    IN_SERIES(steps, line, row) = isfinite(step) ? step : 0;
}
