// Marks padding, and divides out the running level; see src/stages/cleaning/normalize.cpp. Padding is a run of at least
// RUN equal samples.

#include "sample_grid.cl"

#include "dropped_packets.cl"
#include "quiet_channels.cl"

// A quick test that rules out padding in most strips. Any run of RUN samples holds a whole stretch of RUN / 2 that
// starts at a multiple of RUN / 2, so it is enough to look at some samples of those stretches.
bool may_be_flat(global const float* x, int first, int end, int rows) {
    bool found = false;
    for (int start = ((int)get_local_id(0) - 2) * (RUN / 2); start < rows + RUN; start += SHARE_STEP * (RUN / 2)) {
        if (start < first || start + RUN / 2 > end) continue;
        bool flat = true;
#pragma unroll
        for (int i = 1; i < RUN / 2; i += 4) flat &= x[start + i] == x[start];
        found |= flat;
    }
    return found;
}

// Copies the series, with padding made infinite and missing samples NaN, so that the mask can tell the two apart.
// Dropped packets count as missing.
kernel void mark_flat_runs(VIEW(const float, in), VIEW(float, out), long lines, int zero_stretch) {
    local int suspect, has_zeros;
    const Share share = own_samples(out_first, out_end);
    const int self = get_local_id(0);
    const long start = share.row - self;
    global const float* restrict x = &IN_SERIES(in, share.line, start);
    global float* restrict marked = &IN_SERIES(out, share.line, start);
    const int rows = share.end - start;
    const int first = max(in_first - start, (long)-(RUN + CONTEXT));
    const int end = min(in_end - start, (long)rows + RUN + CONTEXT);
    if (self == 0) suspect = has_zeros = false;
    barrier(CLK_LOCAL_MEM_FENCE);
    int zeros = 0;
#if !ON_CPU
#pragma unroll 8
#endif
    for (int row = self; row < rows; row += SHARE_STEP) {
        marked[row] = fabs(x[row]) <= FLT_MAX ? x[row] : NAN;
        zeros += x[row] == 0;
    }
    if (zeros > 0) has_zeros = true;
    if (may_be_flat(x, first, end, rows)) suspect = true;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (has_zeros) mark_dropped_packets(x, marked, first, end, rows, zero_stretch);
    if (!suspect) return;

    // The run of equal samples around the previous row is remembered, so that it is not followed again for this one.
    int run_first = first, run_end = first;
    for (int row = self; row < rows; row += SHARE_STEP) {
        if (row >= run_end) {
            for (run_first = row; run_first > max(first, row - RUN) && x[run_first - 1] == x[row];) --run_first;
            for (run_end = row + 1; run_end < min(end, row + RUN) && x[run_end] == x[row];) ++run_end;
        }
        if (run_end - run_first >= RUN && isfinite(x[row])) marked[row] = INFINITY;
    }
}

// `running` holds the level and the scale at the centre of each chunk of 2^log_chunk rows. A sample takes values that
// are interpolated between the centres on either side of it.
kernel void normalize_samples(VIEW(const float, in), VIEW(const float, running), VIEW(float, out), long lines,
                              int log_chunk) {
    const Share share = own_samples(out_first, out_end);
    const long start = share.row;
    const float per_row = 1.0f / (1L << log_chunk);
    global const float* restrict x = &IN_SERIES(in, share.line, start);
    global float* restrict normalized = &IN_SERIES(out, share.line, start);
    for (int i = 0; start + i < share.end;) {
        const long half_chunk = (start + i) >> (log_chunk - 1);
        const long side = half_chunk & 1 ? 1 : -1;
        const long index = half_chunk >> 1;
        const float2 own = vload2(0, &IN_FRAMES(running, index, 2 * share.line));
        float2 slope = 0;
        if (HOLDS(running, index + side))
            slope = (vload2(0, &IN_FRAMES(running, index + side, 2 * share.line)) - own) * (float)side;
        if (isnan(slope.x)) slope = 0;
        // In a quiet channel, equal samples are no padding, but the count that is nearest to the level.
        const float flat = own.y == QUIET_SCALE ? rint(own.x) : NAN;
        const int chunk_start = (index << log_chunk) - start;
        const int end = min((half_chunk + 1) << (log_chunk - 1), share.end) - start;
        for (; i < end; i += SHARE_STEP) {
            const float place = (i - chunk_start + 0.5f) * per_row - 0.5f;
            const float value =
                ((x[i] == INFINITY ? flat : x[i]) - own.x - place * slope.x) / (own.y + place * slope.y);
            normalized[i] = fabs(value) <= FLT_MAX ? value : NAN;
        }
    }
}
