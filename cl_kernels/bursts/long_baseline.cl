// Exchanges the baseline of `normalize` for a longer one; see src/stages/bursts/resolutions.cpp. `running` holds a
// level and a scale at the centre of each chunk of 2^log_chunk rows.

#include "sample_grid.cl"

float2 running_at(VIEW(const float, running), long line, long row, int log_chunk) {
    const long index = row >> log_chunk;
    const float place = ((int)(row - (index << log_chunk)) + 0.5f) / (1 << log_chunk) - 0.5f;
    const long beside = place < 0 ? index - 1 : index + 1;
    const float2 own = vload2(0, &IN_FRAMES(running, index, 2 * line));
    const float2 other = HOLDS(running, beside) ? vload2(0, &IN_FRAMES(running, beside, 2 * line)) : own;
    return isnan(other.x) ? own : own + fabs(place) * (other - own);
}

// Each row of `in` is the sum of `factor` normalised samples, or `absent` if they are all missing. `means` gets their
// mean in the recording's units, and `scales` the noise of one sample.
kernel void restore_level(VIEW(const float, in), VIEW(const float, running), VIEW(float, means), VIEW(float, scales),
                          long lines, int log_chunk, float factor, float absent) {
    const Share share = own_samples(means_first, means_end);
    for (long row = share.row; row < share.end; row += SHARE_STEP) {
        const float2 own = running_at(PASS(running), share.line, row, log_chunk);
        const float sum = IN_SERIES(in, share.line, row);
        IN_SERIES(means, share.line, row) = sum == absent ? NAN : own.x + own.y * sum / factor;
        IN_SERIES(scales, share.line, row) = own.y;
    }
}

// Gives the means zero level and unit noise. That noise is taken to be at least `least_share` of the scales.
kernel void remove_long_level(VIEW(const float, means), VIEW(const float, scales), VIEW(const float, running),
                              VIEW(float, out), long lines, int log_chunk, float least_share) {
    const Share share = own_samples(out_first, out_end);
    for (long row = share.row; row < share.end; row += SHARE_STEP) {
        const float2 own = running_at(PASS(running), share.line, row, log_chunk);
        IN_SERIES(out, share.line, row) =
            (IN_SERIES(means, share.line, row) - own.x) / fmax(own.y, least_share * IN_SERIES(scales, share.line, row));
    }
}
