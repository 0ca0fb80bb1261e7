// Measures the noise in boxcars of each width. Where a series drifts, wide sums are noisier than white noise would make
// them, and a search that assumed white noise would report the drifts as pulses. The scale of the sums of 4, 16 and 64
// rows is found by Huber's proposal 2 (Huber 1964, Annals of Mathematical Statistics 35, 73), in which each square is
// cut off at 2 standard deviations. The other widths are interpolated between those three.

#include "boxcar_tier.cl"

constant int widths[WIDTHS] = {WIDTH_LIST};

// The sum is missing only if all four values are.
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

#define NOISE_GROUP (ON_CPU ? 1 : GPU_GROUP)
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

// Returns this work-item's part of two sums. The first is of the squares, each cut off at 2 standard deviations. The
// second packs two counts into one float: 4096 for each value, and 1 more for each beyond 4 standard deviations.
float2 limited_squares(local const float* values, int count, float variance) {
    float2 total = 0;
    for (int i = get_local_id(0); i < count; i += NOISE_GROUP) {
        const float square = values[i] * values[i];
        if (square == square) total += (float2)(fmin(square, 4 * variance), square > 16 * variance ? 4097 : 4096);
    }
    return total;
}

// Returns the factor by which `count` sums are noisier than white noise, given their variance relative to it. Fewer
// than 16 sums say too little, and take the factor of the `narrower` width.
//
// The scale has a relative error of about 0.76 / sqrt(count). An excess of under 1.5 such errors is ignored, so that
// white noise loses no sensitivity, and one of over 3 counts in full. A measured scale gives Student's distribution in
// place of a Gaussian, and the term 14 / count raises it by what that asks for at the usual threshold of 7.
float excess_noise(float variance, float count, float narrower) {
    if (count < 16) return narrower;
    const float deviation = sqrt(variance);
    const float significance = (deviation - 1) * sqrt(count) / 0.76f;
    return 1 + (deviation * (1 + 14 / count) - 1) * smoothstep(1.5f, 3.0f, significance);
}

// A work-group owns one segment of one series, and measures the noise over it and half of each neighbour. For each
// width it writes the factor that turns a sum of standardised samples into an S/N, or 0 if the width is not searched.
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

    // The three variances start at that of white noise, and are iterated until none grows by more than a tenth. For a
    // Gaussian z the mean of min(z^2, 4) is 0.9205, so dividing by that makes up for the cut.
    float3 variance = 1, counts = 0;
    for (int turn = 0; turn < 10; ++turn) {
        const float2 fine = limited_squares(sums, FOURS, variance.x);
        const float2 middle = limited_squares(sixteens, FOURS / 4, variance.y);
        const float2 coarse = limited_squares(sixty_fours, FOURS / 16, variance.z);
        const float3 squares = group_total(shared, (float4)(fine.x, middle.x, coarse.x, 0)).xyz;
        const float3 packed = group_total(shared, (float4)(fine.y, middle.y, coarse.y, 0)).xyz;
        counts = floor(packed * (1.0f / 4096));
        // Sums beyond 4 standard deviations are taken for pulses and left out, or a pulse would raise its own noise. If
        // they are more than an eighth of all the sums, the rest of them do count as noise.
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
    // The running scale is measured within chunks and misses slow drifts. Those move single samples too, by the excess
    // variance of the widest sums spread over their 64 rows.
    noise.x = fmin(sqrt(1 + (noise.w * noise.w - 1) / 64), noise.y);
    const float rows = 4 * counts.x;
    for (int index = self; index < WIDTHS; index += NOISE_GROUP) {
        const float width = widths[index];
        const float step = log2(width) / 2;
        const float2 ends = step < 1 ? noise.xy : step < 2 ? noise.yz : noise.zw;
        const float own = ends.x * powr(ends.y / ends.x, step - fmin(floor(step), 2.0f));
        const bool searched =
            width >= least_width && width <= most_width && rows >= fmax(LEAST_BOXCARS * width, LEAST_ROWS);
        // The running scale is itself uncertain where the rows are few. The term 16 / rows allows for that, as 14 /
        // count does in `excess_noise`.
        IN_FRAMES(gains, segment, line * WIDTHS + index) = searched ? rsqrt(width) / (own * (1 + 16 / rows)) : 0;
    }
}
