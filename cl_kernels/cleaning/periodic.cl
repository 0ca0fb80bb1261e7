// Finds recurring signals in a few channels; see src/stages/cleaning/periodic_detector.cpp.

#include "sample_grid.cl"

#define HIGHEST_SCORE 3.0f

float present(float value) {
    return value == value ? value : 0;
}

// For every 16 samples: their sum, and the sum of the squares of their four sums of four. Missing samples count as 0.
kernel void sum_sixteens(VIEW(const float, in), VIEW(float, sums), VIEW(float, squares), long lines) {
    const Share share = own_samples(sums_first, sums_end);
    const int self = get_local_id(0);
#if !ON_CPU
    // Neighbouring work-items read neighbouring samples, and then each takes its own 16. The gaps avoid bank conflicts.
    local float tile[17 * SHARE_STEP];
#endif
    for (long start = share.row - self; start < share.end; start += SHARE_STEP) {
        global const float* x = &IN_SERIES(in, share.line, 16 * start);
        const int length = min(in_end - 16 * start, 16L * SHARE_STEP);
        float4 fours = 0;
#if ON_CPU
        if (length == 16) {
            const float16 given = vload16(0, x);
            const float16 values = given == given ? given : 0.0f;
            const float8 twos = values.even + values.odd;
            fours = twos.even + twos.odd;
        } else {
            for (int i = 0; i < length; ++i) fours += (int4)(0, 1, 2, 3) == i / 4 ? (float4)present(x[i]) : 0.0f;
        }
#else
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int turn = 0; turn < 16; ++turn) {
            const int i = turn * SHARE_STEP + self;
            tile[i + i / 16] = i < length ? present(x[i]) : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        local const float* own = tile + 17 * self;
#pragma unroll
        for (int i = 0; i < 4; ++i) fours += (float4)(own[i], own[4 + i], own[8 + i], own[12 + i]);
#endif
        if (start + self < share.end) {
            IN_SERIES(sums, share.line, start + self) = (fours.x + fours.y) + (fours.z + fours.w);
            IN_SERIES(squares, share.line, start + self) = dot(fours, fours);
        }
    }
}

// Eight scores for each cell, in standard errors. Four are the variance of its sums of 4, 16, 64 and 256 samples. The
// others are the covariance of its sums of 16, 64, 256 and 1024 with those of the two channels to each side. No sum is
// longer than the chunk. All are NaN for a cell that is missing or masked by the user.
kernel void score_variances(VIEW(const float, sums), VIEW(const float, squares), VIEW(float, out), long row_size,
                            global const int* excluded, long channels, long in_chunk) {
    const Division place = divide_index(get_global_id(0), row_size / 8);
    const long row = out_first + place.quotient;
    const long cell = place.remainder;
    if (row >= out_end) return;
    const long channel = divide_index(cell, channels).remainder;
    // A neighbour that is left out is read in the cell's own place, with no weight.
    int offsets[4] = {-2, -1, 1, 2};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const long other = channel + offsets[i];
        if (other < 0 || other >= channels || excluded[other]) offsets[i] = 0;
    }
    const int length = min(in_chunk, sums_end - row * in_chunk);
    const int4 sizes = (int4)(1, 4, 16, 64);
    float4 own = 0, nearby = 0, own_squares = 0, nearby_squares = 0, products = 0;
    float squares_of_fours = 0;
    for (int i = 0; i < length; ++i) {
        global const float* sum = &IN_FRAMES(sums, row * in_chunk + i, cell);
        float others = 0;
#pragma unroll
        for (int j = 0; j < 4; ++j) others += offsets[j] != 0 ? sum[offsets[j]] : 0;
        own += sum[0];
        nearby += others;
        squares_of_fours += IN_FRAMES(squares, row * in_chunk + i, cell);
        const int4 whole = ((i + 1) & (sizes - 1)) == 0 | (int4)(i + 1) == length;
        own_squares += whole ? own * own : 0.0f;
        nearby_squares += whole ? nearby * nearby : 0.0f;
        products += whole ? own * nearby : 0.0f;
        own = whole ? 0.0f : own;
        nearby = whole ? 0.0f : nearby;
    }
    const float samples = 16.0f * length;
    const float4 counts = ceil((float)length / convert_float4(sizes));
    const float4 variances = (float4)(squares_of_fours, own_squares.xyz) / samples;
    // The covariance is scaled by the neighbours' own power, so that a clean channel beside a loud one scores as noise.
    const float8 scores = (float8)((variances - 1) * sqrt((float4)(4 * length, counts.xyz) / 2),
                                   products * rsqrt(fmax(nearby_squares, FLT_MIN) * samples / counts));
    const bool usable = squares_of_fours > 0 && !excluded[channel];
    vstore8(usable ? clamp(scores, -HIGHEST_SCORE, HIGHEST_SCORE) : (float8)NAN, 0, &IN_FRAMES(out, row, 8 * cell));
}

// The highest of the eight scores, each added over the `evidence` chunks that end with a span.
kernel void total_scores(VIEW(const float, scores), VIEW(float, out), long row_size, long span, long evidence) {
    const Division place = divide_index(get_global_id(0), row_size);
    const long row = out_first + place.quotient;
    if (row >= out_end) return;
    const long end = (row + 1) * span;
    float8 sum = 0;
    float count = 0;
    for (long chunk = max(end - evidence, 0L); chunk < min(end, scores_end); ++chunk) {
        const float8 own = vload8(0, &IN_FRAMES(scores, chunk, 8 * place.remainder));
        if (isnan(own.s0)) continue;
        sum += own;
        ++count;
    }
    const float4 best = max(sum.lo, sum.hi);
    IN_FRAMES(out, row, place.remainder) = max(max(best.x, best.y), max(best.z, best.w)) / sqrt(count);
}

// A cell is spared if half of its `count` neighbours on each side, `stride` apart, have a third of its total.
kernel void detect_periodic(VIEW(const float, scores), VIEW(const float, totals), VIEW(int, mask), long row_size,
                            long channels, long span, float threshold, int count, int stride) {
    const Division place = divide_index(get_global_id(0), row_size);
    const long row = mask_first + place.quotient;
    if (row >= mask_end) return;
    const long channel = divide_index(place.remainder, channels).remainder;
    global const float* total = &IN_FRAMES(totals, divide_index(row, span).quotient, place.remainder);
    int balance = 0;
    for (int step = -count; step <= count && total[0] > threshold; ++step) {
        const long other = channel + step * stride;
        if (step == 0 || other < 0 || other >= channels || isnan(total[step * stride])) continue;
        balance += total[step * stride] > total[0] / 3 ? 1 : -1;
    }
    IN_FRAMES(mask, row, place.remainder) = balance < 0;
}
