// Undoes `normalize` on sums of samples; see src/stages/bursts/resolutions.cpp.

#include "sample_grid.cl"

// Each row of `in` is the sum of `factor` samples, or `absent` if they are all missing. `running` holds the level and
// the scale at the centre of each chunk of 2^log_chunk of those rows.
kernel void restore_level(VIEW(const float, in), VIEW(const float, running), VIEW(float, out), long lines,
                          int log_chunk, float factor, float absent) {
    const Share share = own_samples(out_first, out_end);
    for (long row = share.row; row < share.end; row += SHARE_STEP) {
        const long index = row >> log_chunk;
        const float place = ((int)(row - (index << log_chunk)) + 0.5f) / (1 << log_chunk) - 0.5f;
        const long beside = place < 0 ? index - 1 : index + 1;
        float2 own = vload2(0, &IN_FRAMES(running, index, 2 * share.line));
        const float2 other = HOLDS(running, beside) ? vload2(0, &IN_FRAMES(running, beside, 2 * share.line)) : own;
        if (!isnan(other.x)) own += fabs(place) * (other - own);
        const float sum = IN_SERIES(in, share.line, row);
        IN_SERIES(out, share.line, row) = sum == absent ? NAN : own.x + own.y * sum / factor;
    }
}
