// Makes dedispersed series fit for fast folding; src/stages/pulsars/ffa_series.cpp gives the steps and their reasons.

#include "group.cl"

#define EACH_OF(i, count) for (long i = get_local_id(0); i < (count); i += get_local_size(0))

// The mean of `total` over `count`, each summed over the work-group; 0 if there are none.
float group_mean(float total, float count, local float* scratch) {
    count = group_sum(count, scratch);
    return group_sum(total, scratch) / fmax(count, 1);
}

// The standard deviation of values about zero, from their mean magnitude without the outliers. It looks at no more than
// MOST_MEASURED of them, evenly spread. Exact zeros are missing values.
float robust_sigma(global const float* values, long count, local float* scratch) {
    const long step = (count + MOST_MEASURED - 1) / MOST_MEASURED;
    float sigma = INFINITY;
    for (int turn = 0; turn < 4; ++turn) {
        float total = 0, taken = 0;
        EACH_OF(i, count / step) {
            const float size = fabs(values[i * step]);
            const bool counts = size > 0 && size <= 4 * sigma;
            total += counts ? size : 0;
            taken += counts;
        }
        sigma = group_mean(total, taken, scratch) * sqrt(M_PI_F / 2);
    }
    return sigma;
}

// Scales down every block of 1, 2, 4... values of `x` whose sum is an outlier, until it no longer is. The finest blocks go
// first, so an event takes only its own samples with it. `sums` and `gains` each have room for `count` values, and hold
// the blocks of each width after those of the one before.
void clip_events(global float* x, long count, global float* sums, global float* gains, local float* scratch) {
    const float finest = OUTLIER * robust_sigma(x, count, scratch);
    EACH_OF(i, count) x[i] = clamp(x[i], -finest, finest);
    barrier(CLK_GLOBAL_MEM_FENCE);
    int scales = 0;
    long start = 0;
    for (; count >> (scales + 1) >= LEAST_BLOCKS; start += count >> ++scales) {
        const long blocks = count >> (scales + 1);
        global const float* finer = scales == 0 ? x : sums + start - (count >> scales);
        EACH_OF(i, blocks) sums[start + i] = finer[2 * i] + finer[2 * i + 1];
        barrier(CLK_GLOBAL_MEM_FENCE);
        const float limit = OUTLIER * robust_sigma(sums + start, blocks, scratch);
        EACH_OF(i, blocks) {
            const float gain = fabs(sums[start + i]) > limit ? limit / fabs(sums[start + i]) : 1;
            gains[start + i] = gain;
            sums[start + i] *= gain;
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    for (int scale = scales; scale > 0; --scale) {
        const long blocks = count >> scale;
        start -= blocks;
        global float* finer = scale == 1 ? x : gains + start - (count >> (scale - 1));
        EACH_OF(i, 2 * blocks) finer[i] *= gains[start + i / 2];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// Copies `count` values less their mean.
void copy_centred(global const float* from, global float* to, long count, local float* scratch) {
    float total = 0;
    EACH_OF(i, count) total += from[i];
    const float mean = group_sum(total, scratch) / count;
    EACH_OF(i, count) to[i] = from[i] == 0 ? 0 : from[i] - mean;
    barrier(CLK_GLOBAL_MEM_FENCE);
}

// Adds up the steps of the baseline, with their outliers clipped, into a level that starts and ends at zero.
void add_up_steps(global const float* steps, long count, global float* levels, local float* scratch) {
    const float limit = OUTLIER * robust_sigma(steps, count, scratch);
    float total = 0;
    EACH_OF(i, count) total += clamp(steps[i], -limit, limit);
    const float mean = group_sum(total, scratch) / max(count - 1, 1L);
    if (get_local_id(0) == 0) {
        float level = levels[0] = 0;
        for (long i = 1; i < count; ++i) levels[i] = level += clamp(steps[i], -limit, limit) - mean;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
}

// One work-group for each series of `samples`, which becomes one of `points` with zeros at its end. `all_steps` is null
// if there is no baseline to put back; each of its `chunks` spans `chunk_rows` samples. `all_work` has room for
// `2 * points + chunks` values for each series.
kernel void ffa_prepare(global const float* all_series, long series_offset, long series_pitch, long samples,
                        global const float* all_steps, long steps_offset, long steps_pitch, long chunks,
                        float chunk_rows, global float* all_work, global float* all_out, long out_offset, long points) {
    local float scratch[GROUP];
    const long line = get_group_id(0);
    global float* work = all_work + line * (2 * points + chunks);
    global float* out = all_out + out_offset + line * points;
    copy_centred(all_series + series_offset + line * series_pitch, out, samples, scratch);
    clip_events(out, samples, work, work + points, scratch);
    // A mean would leave an edge at the padding.
    copy_centred(out, out, samples, scratch);
    global float* levels = work + 2 * points;
    if (all_steps != 0) add_up_steps(all_steps + steps_offset + line * steps_pitch, chunks, levels, scratch);
    EACH_OF(i, points) {
        float level = 0;
        if (all_steps != 0) {
            const float place = clamp((i + 0.5f) / chunk_rows - 0.5f, 0.0f, (float)(chunks - 1));
            const long before = (long)place;
            level = mix(levels[before], levels[min(before + 1, chunks - 1)], place - before);
        }
        out[i] = i < samples ? out[i] + level : 0;
    }
}

// Work-groups are [series][block]. Each finds the mean noise power of its block of bins. It starts from the geometric
// mean, which lines hardly raise, and then averages the powers that noise could have given.
kernel void ffa_measure_noise(global const float2* spectra, long offset, long bins, constant long* edges, int blocks,
                              global float* levels) {
    local float scratch[GROUP];
    const Division place = divide_index(get_group_id(0), blocks);
    global const float2* block = spectra + offset + place.quotient * bins + edges[place.remainder];
    const long length = edges[place.remainder + 1] - edges[place.remainder];
    const long step = (length + MOST_MEASURED - 1) / MOST_MEASURED;
    float total = 0, count = 0;
    EACH_OF(i, length / step) {
        total += log(fmax(dot(block[i * step], block[i * step]), FLT_MIN));
        count += 1;
    }
    const float euler = 0.5772f;
    // Exponential noise exceeds five times its mean once in 150, and the rest has 0.966 of that mean.
    const float limit = 5 * exp(group_mean(total, count, scratch) + euler);
    total = count = 0;
    EACH_OF(i, length / step) {
        const float power = dot(block[i * step], block[i * step]);
        total += power < limit ? power : 0;
        count += power < limit;
    }
    const float level = group_mean(total, count, scratch) / 0.966f;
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
