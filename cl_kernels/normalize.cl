#include "views.cl"

// Samples in a run of at least `run` equal ones become infinite, and missing ones NaN.
kernel void mark_flat_runs(VIEW(const float, in), VIEW(float, out), long lines, int run) {
    const Share share = own_samples(out_first, out_end);
    for (long row = share.row; row < share.end; row += SHARE_STEP) {
        global const float* x = &IN_SERIES(in, share.line, row);
        const int before = (int)min(row - in_first, (long)run);
        const int after = (int)min(in_end - 1 - row, (long)run);
        const float value = x[0];
        // A long run reaches half its length to one side, which noise seldom does.
        const int half_run = run / 2;
        int length = 1;
        if ((before >= half_run && x[-half_run] == value) || (after >= half_run && x[half_run] == value)) {
            for (int i = 1; i <= before && x[-i] == value; ++i) ++length;
            for (int i = 1; i <= after && length < run && x[i] == value; ++i) ++length;
        }
        IN_SERIES(out, share.line, row) = !isfinite(value) ? NAN : length >= run ? INFINITY : value;
    }
}

// `running` holds level and scale at the centre of each chunk of 2^log_chunk rows.
kernel void normalize_samples(VIEW(const float, in), VIEW(const float, running), VIEW(float, out), long lines,
                              int log_chunk) {
    const Share share = own_samples(out_first, out_end);
    const long chunk = 1L << log_chunk;
    const float per_row = 1.0f / chunk;
    long known_half = -1;
    float2 own = 0, slope = 0;
    for (long row = share.row; row < share.end; row += SHARE_STEP) {
        const long half_chunk = row >> (log_chunk - 1);
        if (half_chunk != known_half) {
            known_half = half_chunk;
            const long side = half_chunk & 1 ? 1 : -1;
            const long index = half_chunk >> 1;
            own = vload2(0, &IN_FRAMES(running, index, 2 * share.line));
            slope = 0;
            if (HOLDS(running, index + side))
                slope = (vload2(0, &IN_FRAMES(running, index + side, 2 * share.line)) - own) * (float)side;
            if (isnan(slope.x)) slope = 0;
        }
        const float place = ((int)(row & (chunk - 1)) + 0.5f) * per_row - 0.5f;
        const float value = (IN_SERIES(in, share.line, row) - own.x - place * slope.x) / (own.y + place * slope.y);
        IN_SERIES(out, share.line, row) = isfinite(value) ? value : NAN;
    }
}
