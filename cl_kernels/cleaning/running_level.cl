// The statistics of each chunk of each line; see src/stages/cleaning/running_level.h.

#include "views.cl"

// This many work-items share a chunk.
#define TEAM (ON_CPU ? 1 : 16)
#define GROUP 128
#define CLIP 4.0f

typedef struct {
    float mean;
    float variance;  // Of the population.
    float count;
    float farthest;
} Moments;

#if ON_CPU
float total_of(float8 values) {
    return dot(values.lo + values.hi, (float4)1.0f);
}
#endif

// The sum, sum of squares, count and largest size of `(x - centre) * gain`, over the samples where that size is within
// `limit` and x is not `absent`.
float4 own_sums(global const float* x, int length, float absent, float centre, float gain, float limit) {
    float4 sums = 0;
    int i = get_local_id(0) % TEAM;
#if ON_CPU
    float8 sum = 0, squares = 0, count = 0, farthest = 0;
    for (; i + 8 <= length; i += 8) {
        const float8 values = vload8(0, x + i);
        const float8 offset = (values - centre) * gain;
        const int8 taken = fabs(offset) <= limit & values != absent;
        const float8 kept = taken ? offset : 0.0f;
        sum += kept;
        squares += kept * kept;
        count += taken ? (float8)1.0f : 0.0f;
        farthest = max(farthest, fabs(kept));
    }
    const float4 far = max(farthest.lo, farthest.hi);
    sums = (float4)(total_of(sum), total_of(squares), total_of(count), max(max(far.x, far.y), max(far.z, far.w)));
#endif
#pragma unroll 8
    for (; i < length; i += TEAM) {
        const float offset = (x[i] - centre) * gain;
        if (fabs(offset) <= limit && x[i] != absent)
            sums = (float4)(sums.xyz + (float3)(offset, offset * offset, 1), max(sums.w, fabs(offset)));
    }
    return sums;
}

float4 joined(float4 one, float4 other) {
    return (float4)(one.xyz + other.xyz, max(one.w, other.w));
}

// Every work-item of the group must call this. The moments are in the units of `own_sums`.
Moments team_moments(local float4* shared, float4 sums) {
#if !ON_CPU
    const int self = get_local_id(0);
    shared[self] = sums;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums = 0;
    for (int i = self % 4; i < TEAM; i += 4) sums = joined(sums, shared[self - self % TEAM + i]);
    shared[GROUP + self] = sums;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums = 0;
    for (int i = 0; i < 4; ++i) sums = joined(sums, shared[GROUP + self - self % TEAM + i]);
#endif
    const float mean = sums.x / sums.z;
    const float squares = sums.y / sums.z;
    const float variance = squares - mean * mean;
    const Moments moments = {mean, variance > 1e-5f * squares ? variance : 0, sums.z, sums.w};
    return moments;
}

// Output row r describes chunk `r - reach`. Rows from `valid_end` on are left out.
kernel void describe_chunks(VIEW(const float, in), VIEW(float, robust), VIEW(float, plain), long total_rows, long lines,
                            global const int* spoilt, long spoilt_lines, long chunk, long reach, float absent,
                            int clip_level) {
    local float4 shared[ON_CPU ? 1 : 2 * GROUP];
    // The turns of clipping that some chunk of the group needs.
    local int turns;
    if (get_local_id(0) == 0) turns = 0;
    const Division place = divide_index(get_global_id(0) / TEAM, robust_end - robust_first);
    const long line = min(place.quotient, lines - 1);
    const long row = robust_first + place.remainder;
    const long first = (row - reach) * chunk;
    const long end = min(first + chunk, valid_end(total_rows, spoilt, spoilt_lines, line));
    const int length = first < 0 ? 0 : (int)max(end - first, 0L);
    global const float* x = length > 0 ? &IN_SERIES(in, line, first) : in;

    const Moments rough = team_moments(shared, own_sums(x, length, absent, 0, 1, FLT_MAX));
    // In units of the largest value, squares can neither overflow nor vanish.
    const float unit = clamp(rough.farthest, 1e-30f, 1e37f);
    const Moments all = team_moments(shared, own_sums(x, length, absent, rough.mean, 1 / unit, FLT_MAX));
    const float mean = rough.mean + all.mean * unit;

    Moments kept = all;
    float centre = mean;
    bool settled = !(all.farthest > CLIP * sqrt(all.variance));
    for (int turn = 0; turn < 3; ++turn) {
#if ON_CPU
        if (settled) break;
#else
        if (!settled) turns = turn + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (turns <= turn) break;
#endif
        const float limit = CLIP * sqrt(kept.variance);
        const Moments next = team_moments(shared, own_sums(x, settled ? 0 : length, absent, centre, 1 / unit, limit));
        // Coarse samples may have one common value and a rare other, which is then no outlier.
        settled = settled || next.variance == 0;
        if (settled) continue;
        kept = next;
        centre += next.mean * unit;
        settled = !(next.farthest > CLIP * sqrt(next.variance));
    }

    if (place.quotient >= lines || get_local_id(0) % TEAM != 0) return;
    const bool usable = all.variance > 0 && all.count >= max(3, length / 8);
    // With this divisor it is the median over chunks that is unbiased.
    const float scale = unit * sqrt(kept.variance * kept.count / (kept.count - 5.0f / 3));
    IN_SERIES(robust, 2 * line, row) = usable ? (clip_level ? centre : mean) : NAN;
    IN_SERIES(robust, 2 * line + 1, row) = usable ? scale : NAN;
    const bool flat = all.count > 0 || (length > 0 && (isinf(x[0]) || isinf(x[length - 1])));
    const float deviation = usable ? unit * sqrt(all.variance) : NAN;
    vstore4((float4)(usable ? mean : NAN, deviation, all.count, flat), 0, &IN_FRAMES(plain, row, 4 * line));
}
