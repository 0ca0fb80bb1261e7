// Makes dedispersed series fit for fast folding; src/stages/pulsars/ffa_series.cpp gives the steps and their reasons.

#define EACH_OF(i, count) for (long i = get_local_id(0); i < (count); i += GROUP)

// The sum of `part.x` over that of `part.y` in the work-group; 0 if that is 0. `scratch` has room for GROUP + 16.
float group_mean(float2 part, local float2* scratch) {
#if GROUP > 1
    const int self = get_local_id(0);
    scratch[self] = part;
    barrier(CLK_LOCAL_MEM_FENCE);
    part = 0;
    for (int i = self; i < GROUP && self < 16; i += 16) part += scratch[i];
    if (self < 16) scratch[GROUP + self] = part;
    barrier(CLK_LOCAL_MEM_FENCE);
    part = 0;
    for (int i = 0; i < 16; ++i) part += scratch[GROUP + i];
#endif
    return part.y > 0 ? part.x / part.y : 0;
}

// A work-item's part of the mean magnitude of the values up to `limit`. It looks at no more than MOST_MEASURED, evenly
// spread. Exact zeros are missing values.
float2 own_magnitudes(global const float* values, long count, float limit) {
    const long step = (count + MOST_MEASURED - 1) / MOST_MEASURED;
    float2 part = 0;
    EACH_OF(i, count / step) {
        const float size = fabs(values[i * step]);
        if (size > 0 && size <= limit) part += (float2)(size, 1);
    }
    return part;
}

// One work-group for each series gives the size from which a value is an outlier. The standard deviation is 1.25 times
// the mean magnitude, and is measured three times, each without the outliers of the last.
kernel void ffa_find_limit(global const float* all_values, long offset, long pitch, long count, global float* limits,
                           long limits_offset) {
    local float2 scratch[GROUP + 16];
    global const float* values = all_values + offset + get_group_id(0) * pitch;
    float mean = group_mean(own_magnitudes(values, count, INFINITY), scratch);
    mean = group_mean(own_magnitudes(values, count, 5 * mean), scratch);
    mean = group_mean(own_magnitudes(values, count, 5 * mean), scratch);
    if (get_local_id(0) == 0) limits[limits_offset + get_group_id(0)] = OUTLIER * sqrt(M_PI_F / 2) * mean;
}

// One work-group for each series copies it less its mean, which would hide the outliers and leave an edge at the
// padding.
kernel void ffa_centre(global const float* all_values, long offset, long pitch, long count, global float* all_out,
                       long out_offset, long out_pitch) {
    local float2 scratch[GROUP + 16];
    global const float* values = all_values + offset + get_group_id(0) * pitch;
    global float* out = all_out + out_offset + get_group_id(0) * out_pitch;
    float2 part = 0;
    EACH_OF(i, count) part += (float2)(values[i], values[i] != 0 ? 1.0f : 0.0f);
    const float mean = group_mean(part, scratch);
    EACH_OF(i, count) out[i] = values[i] == 0 ? 0 : values[i] - mean;
}

// Clips the values of one scale, and sums them in pairs into those of the next. Work-groups are [series][strip].
kernel void ffa_clip_pairs(global const float* finer, long finer_offset, long pitch, long pairs, long strips,
                           global const float* limits, long limits_offset, global float* sums, long sums_offset) {
    const Division place = divide_index(get_group_id(0), strips);
    const float limit = limits[limits_offset + place.quotient];
    const long first = place.remainder * STRIP;
    finer += finer_offset + place.quotient * pitch + 2 * first;
    sums += sums_offset + place.quotient * pitch + first;
    EACH_OF(i, min(pairs - first, (long)STRIP)) {
        sums[i] = clamp(finer[2 * i], -limit, limit) + clamp(finer[2 * i + 1], -limit, limit);
    }
}

// Replaces the sums of one scale by their gains: what their own clipping leaves, times the gain of the coarser block
// that they are in. The first `coarser_count` of those follow the sums. Work-groups are [series][strip].
kernel void ffa_find_gains(global float* sums, long offset, long pitch, long count, long coarser_count, long strips,
                           global const float* limits, long limits_offset) {
    const Division place = divide_index(get_group_id(0), strips);
    const float limit = limits[limits_offset + place.quotient];
    const long first = place.remainder * STRIP;
    sums += offset + place.quotient * pitch;
    EACH_OF(i, min(count - first, (long)STRIP)) {
        const long at = first + i;
        const float size = fabs(sums[at]);
        sums[at] = (size > limit ? limit / size : 1) * (at / 2 < coarser_count ? sums[count + at / 2] : 1);
    }
}

// One work-item for each series adds up the steps of its baseline, with their outliers clipped, into a level that
// starts and ends at zero.
kernel void ffa_add_up_steps(global const float* steps, long offset, long pitch, long count, long series,
                             global const float* limits, long limits_offset, global float* levels) {
    if (get_global_id(0) >= series) return;
    const float limit = limits[limits_offset + get_global_id(0)];
    steps += offset + get_global_id(0) * pitch;
    levels += get_global_id(0) * count;
    float total = 0;
    for (long i = 1; i < count; ++i) total += clamp(steps[i], -limit, limit);
    float level = levels[0] = 0;
    for (long i = 1; i < count; ++i) levels[i] = level += clamp(steps[i], -limit, limit) - total / (count - 1);
}

// Finishes each series in place: clips it, applies the `gains` of its pairs, adds its baseline, and puts zeros from
// `samples` up to `points`. `levels` is null if there is no baseline. Work-groups are [series][strip].
kernel void ffa_finish(global float* series, long offset, long samples, long points, long strips,
                       global const float* limits, global const float* gains, long pairs, global const float* levels,
                       long chunks, float chunks_per_row) {
    const Division place = divide_index(get_group_id(0), strips);
    const float limit = limits[place.quotient];
    const long first = place.remainder * STRIP;
    series += offset + place.quotient * points;
    gains += place.quotient * points;
    EACH_OF(i, min(points - first, (long)STRIP)) {
        const long at = first + i;
        float value = at < samples ? clamp(series[at], -limit, limit) * (at / 2 < pairs ? gains[at / 2] : 1) : 0;
        if (levels != 0 && at < samples) {
            const float chunk = clamp((at + 0.5f) * chunks_per_row - 0.5f, 0.0f, (float)(chunks - 1));
            const long before = (long)chunk;
            global const float* own = levels + place.quotient * chunks;
            value += mix(own[before], own[min(before + 1, chunks - 1)], chunk - before);
        }
        series[at] = value;
    }
}

// Work-groups are [series][block]. Each finds the mean noise power of its block of bins. It starts from the geometric
// mean, which lines hardly raise, and then averages the powers that noise could have given.
kernel void ffa_measure_noise(global const float2* spectra, long offset, long bins, constant long* edges, int blocks,
                              global float* levels) {
    local float2 scratch[GROUP + 16];
    const Division place = divide_index(get_group_id(0), blocks);
    global const float2* block = spectra + offset + place.quotient * bins + edges[place.remainder];
    const long length = edges[place.remainder + 1] - edges[place.remainder];
    const long step = (length + MOST_MEASURED - 1) / MOST_MEASURED;
    float2 part = 0;
    EACH_OF(i, length / step) part += (float2)(log(fmax(dot(block[i * step], block[i * step]), FLT_MIN)), 1);
    const float euler = 0.5772f;
    // Exponential noise exceeds five times its mean once in 150, and the rest has 0.966 of that mean.
    const float limit = 5 * exp(group_mean(part, scratch) + euler);
    part = 0;
    EACH_OF(i, length / step) {
        const float power = dot(block[i * step], block[i * step]);
        if (power < limit) part += (float2)(power, 1);
    }
    const float level = group_mean(part, scratch) / 0.966f;
    if (get_local_id(0) == 0) levels[get_group_id(0)] = level;
}

// One work-item for each series replaces the levels by their logarithms. From the highest frequency down, a block that
// agrees with those before it, within twice its error, takes their mean. White noise thus gets one level.
kernel void ffa_pool_noise(global float* all_levels, long series, constant long* edges, int blocks) {
    if (get_global_id(0) >= series) return;
    global float* levels = all_levels + get_global_id(0) * blocks;
    float pooled = 0, pooled_count = 0;
    for (int block = blocks - 1; block >= 0; --block) {
        const float count = min(edges[block + 1] - edges[block], (long)MOST_MEASURED);
        if (fabs(levels[block] - pooled) > 2 * pooled * rsqrt(count)) pooled_count = 0;
        pooled_count += count;
        pooled += (levels[block] - pooled) * count / pooled_count;
        levels[block] = log(pooled);
    }
}

// A Hartley transform has the real part of a Fourier transform less its imaginary part.
void store_hartley(global float* out, long bin, long points, float2 value) {
    out[bin] = value.x - value.y;
    if (bin > 0 && 2 * bin < points) out[points - bin] = value.x + value.y;
}

// Whitens each bin, limits its power, and divides it by the response of a difference. That gives the spectrum of the
// running sum of `samples` values of unit variance. It is written as a Hartley transform, which is real and its own
// inverse, so the way back needs no other plan than the way here.
// `centres` has the logarithm of each block's middle bin, and
// `zapped`, unless it is null, a bit for each bin.
kernel void ffa_whiten(global const float2* spectra, long offset, long bins, long total, long points, float samples,
                       constant float* centres, int blocks, global const float* all_levels, global const uint* zapped,
                       float most_power, global float* out, long out_offset) {
    if (get_global_id(0) >= total) return;
    const Division place = divide_index(get_global_id(0), bins);
    const long bin = place.remainder;
    global const float* levels = all_levels + place.quotient * blocks;
    const float log_bin = log((float)bin);
    int block = blocks - 2;
    while (block > 0 && centres[block] > log_bin) --block;
    const float share = fmin((log_bin - centres[block]) / (centres[block + 1] - centres[block]), 1.0f);
    float log_level = mix(levels[block], levels[block + 1], share);
    // Below the first block's middle, red noise goes on rising.
    if (share < 0) log_level = levels[0] + fmax(share * (levels[1] - levels[0]), 0.0f);

    float2 value = spectra[offset + get_global_id(0)] * exp(-log_level / 2);
    value *= sqrt(samples * fmin(most_power / dot(value, value), 1.0f));
    const float half_turns = (float)bin / points;
    const float2 inverse = (float2)(-0.5f, -0.5f * cospi(half_turns) / sinpi(half_turns));
    value = (float2)(value.x * inverse.x - value.y * inverse.y, value.x * inverse.y + value.y * inverse.x);
    const bool left_out = bin < FIRST_BIN || (zapped != 0 && (zapped[bin / 32] >> bin % 32 & 1) != 0);
    if (left_out || !isfinite(value.x + value.y)) value = 0;
    store_hartley(out + out_offset + place.quotient * points, bin, points, value);
}

// Turns the Fourier transforms of what `ffa_whiten` wrote into the running sums.
kernel void ffa_unfold(global const float2* spectra, long offset, long bins, long total, long points, global float* out,
                       long out_offset) {
    if (get_global_id(0) >= total) return;
    const Division place = divide_index(get_global_id(0), bins);
    store_hartley(out + out_offset + place.quotient * points, place.remainder, points,
                  spectra[offset + get_global_id(0)] / points);
}
