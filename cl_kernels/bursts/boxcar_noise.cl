// The noise in boxcars of each width, which is more than that of white noise where the series drifts.

#include "boxcar_tier.cl"

// As Tier::least_rows.
#define LEAST_ROWS 32

// Missing only if all four are.
float sum_of_four(float4 values) {
    const float sum = (or_zero(values.x) + or_zero(values.y)) + (or_zero(values.z) + or_zero(values.w));
    return values.x == values.x || values.y == values.y || values.z == values.z || values.w == values.w ? sum : NAN;
}

// The sum of four standardised rows.
float four_rows(Stretch stretch, int row, float2 standard) {
    if (row >= stretch.first && row + 4 <= stretch.end) {
        const float4 values = vload4(0, stretch.samples + row);
        const float4 offsets = values - standard.x;
        const float sum = ((offsets.x + offsets.y) + (offsets.z + offsets.w)) * standard.y;
        const float least = fmin(fmin(fabs(values.x), fabs(values.y)), fmin(fabs(values.z), fabs(values.w)));
        if (fabs(sum) < 1e15f && least != stretch.absent) return sum;
    }
    return sum_of_four((float4)(standardised(stretch, row, standard), standardised(stretch, row + 1, standard),
                                standardised(stretch, row + 2, standard), standardised(stretch, row + 3, standard)));
}

#define NOISE_GROUP (ON_CPU ? 1 : 128)
#define CHUNKS (2 * SEGMENT >> LOG_CHUNK)
#define FOURS (2 * SEGMENT / 4)

float4 group_total(local float4* shared, float4 own) {
#if ON_CPU
    return own;
#else
    const int self = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[self] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (self < 8) {
        for (int i = self + 8; i < NOISE_GROUP; i += 8) own += shared[i];
        shared[self] = own;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 total = 0;
    for (int i = 0; i < 8; ++i) total += shared[i];
    return total;
#endif
}

// This work-item's share of the squares, each cut off at 2 standard deviations, and of two counts: 4096 for each value,
// and 1 for each beyond 4 standard deviations.
float2 limited_squares(local const float* values, int count, float variance) {
    float2 total = 0;
    for (int i = get_local_id(0); i < count; i += NOISE_GROUP) {
        const float square = values[i] * values[i];
        if (square == square) total += (float2)(fmin(square, 4 * variance), square > 16 * variance ? 4097 : 4096);
    }
    return total;
}

// How much noisier than white noise `count` sums with this relative variance are. An excess within its own error is
// ignored; a real one is raised by what Student's distribution asks for near 7 standard deviations.
float excess_noise(float variance, float count, float narrower) {
    if (count < 16) return narrower;
    const float deviation = sqrt(variance);
    const float significance = (deviation - 1) * sqrt(count) / 0.76f;
    return 1 + (deviation * (1 + 14 / count) - 1) * smoothstep(1.5f, 3.0f, significance);
}

// For each segment of a line and each width, the factor from a sum of standardised samples to its S/N; 0 for a width
// that is not searched. The noise of sums of 4, 16 and 64 is Huber's scale over the segment and half of each neighbour.
kernel void weigh_widths(SERIES, VIEW(float, gains), VALIDITY, int least_width, int most_width) {
    local float sums[FOURS + FOURS / 4 + FOURS / 16];
    local float4 shared[NOISE_GROUP];
    local float2 standards[CHUNKS];
    local float* const sixteens = sums + FOURS;
    local float* const sixty_fours = sixteens + FOURS / 4;
    const Division place = divide_index(get_group_id(0), gains_end - gains_first);
    const long line = place.quotient;
    const long segment = gains_first + place.remainder;
    const long first = segment * SEGMENT - SEGMENT / 2;
    const Stretch stretch = stretch_from(PASS(in), total_rows, padded, trials, absent, line, first);
    const int self = get_local_id(0);

    for (int chunk = self; chunk < CHUNKS; chunk += NOISE_GROUP)
        standards[chunk] = standard_at(PASS(running), line, first + (chunk << LOG_CHUNK));
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (int i = self; i < FOURS; i += NOISE_GROUP)
        sums[i] = four_rows(stretch, 4 * i, standards[4 * i >> LOG_CHUNK]) / 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = self; i < FOURS / 4; i += NOISE_GROUP) sixteens[i] = sum_of_four(vload4(i, sums)) / 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = self; i < FOURS / 16; i += NOISE_GROUP) sixty_fours[i] = sum_of_four(vload4(i, sixteens)) / 2;
    barrier(CLK_LOCAL_MEM_FENCE);

    // From white noise upwards, while any of the three still grows. 0.9205 is the mean of min(z^2, 4).
    float3 variance = 1, counts = 0;
    for (int turn = 0; turn < 10; ++turn) {
        const float2 fine = limited_squares(sums, FOURS, variance.x);
        const float2 middle = limited_squares(sixteens, FOURS / 4, variance.y);
        const float2 coarse = limited_squares(sixty_fours, FOURS / 16, variance.z);
        const float3 squares = group_total(shared, (float4)(fine.x, middle.x, coarse.x, 0)).xyz;
        const float3 packed = group_total(shared, (float4)(fine.y, middle.y, coarse.y, 0)).xyz;
        counts = floor(packed * (1.0f / 4096));
        // A few far outliers are pulses, which must not count as their own noise.
        const float3 pulses = fmin(packed - 4096 * counts, counts / 8);
        const float3 next = fmax((squares - 4 * variance * pulses) / (0.9205f * (counts - pulses)), 1.0f);
        const bool growing = any(next > 1.1f * variance);
        variance = next;
        if (!growing) break;
    }

    float4 noise;
    noise.y = excess_noise(variance.x, counts.x, 1);
    noise.z = excess_noise(variance.y, counts.y, noise.y);
    noise.w = excess_noise(variance.z, counts.z, noise.z);
    // Slow drifts, which the scale within a chunk does not see, also move single samples.
    noise.x = fmin(sqrt(1 + (noise.w * noise.w - 1) / 64), noise.y);
    const float rows = 4 * counts.x;
    for (int index = self; index < WIDTHS; index += NOISE_GROUP) {
        const float width = width_at(index);
        const float step = log2(width) / 2;
        const float2 ends = step < 1 ? noise.xy : step < 2 ? noise.yz : noise.zw;
        const float own = ends.x * powr(ends.y / ends.x, step - fmin(floor(step), 2.0f));
        const bool searched = width >= least_width && width <= most_width && rows >= fmax(4 * width, LEAST_ROWS);
        // The scale is itself uncertain, and would otherwise let more noise through than a Gaussian does.
        IN_FRAMES(gains, segment, line * WIDTHS + index) = searched ? rsqrt(width) / (own * (1 + 16 / rows)) : 0;
    }
}
