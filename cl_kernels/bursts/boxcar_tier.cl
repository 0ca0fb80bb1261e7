// Reads the series of one tier of the boxcar search; see src/stages/bursts/boxcar_search.h. `running` holds its level
// and scale for each chunk of 2^LOG_CHUNK rows, as RunningLevel gives them.

#include "views.cl"

#define SERIES VIEW(const float, in), VIEW(const float, running)
// The arguments of `valid_end`, and a value that stands for a missing one.
#define VALIDITY long total_rows, global const int *padded, long trials, float absent

// The valid rows of one series, from `first` up to `end`. They are counted from a row of the caller's choice.
typedef struct {
    global const float* samples;
    int first;
    int end;
    float absent;
} Stretch;

Stretch stretch_from(VIEW(const float, in), VALIDITY, long line, long row) {
    const long end = min(in_end, valid_end(total_rows, padded, trials, line));
    const Stretch stretch = {&IN_SERIES(in, line, row), (int)max(in_first - row, 0L),
                             (int)clamp(end - row, 0L, 2L * SEGMENT), absent};
    return stretch;
}

// Returns the level, and the inverse of the scale, at `row`.
float2 standard_at(VIEW(const float, running), long line, long row) {
    if (row < 0 || !HOLDS(running, row >> LOG_CHUNK)) return NAN;
    const float2 own = vload2(0, &IN_FRAMES(running, row >> LOG_CHUNK, 2 * line));
    return (float2)(own.x, 1 / own.y);
}

// Returns a sample in units of the noise, or NaN if it is missing. It is clamped so that its square fits a float.
float standardised(Stretch stretch, int row, float2 standard) {
    const float value = row >= stretch.first && row < stretch.end ? stretch.samples[row] : NAN;
    const float score = (value - standard.x) * standard.y;
    return fabs(value) <= FLT_MAX && value != stretch.absent && score == score ? clamp(score, -1e15f, 1e15f) : NAN;
}

float or_zero(float value) {
    return value == value ? value : 0;
}
