// Shares out the samples of series among the work-items of a launch by `sample_grid` in src/stages/step.h. Each
// work-group owns a strip of SAMPLE_STRIP_ROWS rows of one series.

#include "views.cl"

// A CPU has one work-item in a group, and a constant step of 1 lets its compiler vectorise the loop over the strip.
#define SHARE_STEP (ON_CPU ? 1 : SAMPLE_STRIP_ITEMS)

// A work-item's share of its strip is `row`, and every SHARE_STEP-th row after it, up to `end`.
typedef struct {
    long line;
    long row;
    long end;
} Share;

Share own_samples(long first, long end) {
    const Division place = divide_index(get_group_id(0), (end - first + SAMPLE_STRIP_ROWS - 1) / SAMPLE_STRIP_ROWS);
    const long start = first + place.remainder * SAMPLE_STRIP_ROWS;
    const Share share = {place.quotient, start + get_local_id(0), min(start + SAMPLE_STRIP_ROWS, end)};
    return share;
}
