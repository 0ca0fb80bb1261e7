// Divides spectra by their running noise level; see src/stages/pulsars/whiten.cpp.
//
// A spectrum has PLANES planes: the power in each bin and, if 2, the
// power half-way to the next. Each has its own level, because padding and gaps make neighbouring bins alike.
// With AMPLITUDES, the output is the complex bins, scaled to have the whitened powers.
// Levels are [series][block][plane], in the unit of `series_scale`.
//
// PACKED spectra come straight from a transform of real samples in pairs, and have one point less than there are bins.
// Unless it is for AMPLITUDES, `whiten_measure` leaves the powers in the output, so that the spectra are read only
// once.

#include "complex.cl"

#if COMPLEX
typedef real2 Bin;
#else
typedef real Bin;
#endif

#if AMPLITUDES
typedef float2 White;
#else
typedef float White;
#endif

// Returns a power of two that brings the spectrum near 1, so that its squares fit a float.
real series_scale(global const Bin* spectrum, long bins) {
    const Bin size = fmax(fabs(spectrum[bins / 3]), fmax(fabs(spectrum[bins / 2]), fabs(spectrum[bins - 2])));
#if COMPLEX
    const real largest = fmax(size.x, size.y);
#else
    const real largest = size;
#endif
    return isnormal(largest) ? ldexp((real)1, -ilogb(largest)) : 1;
}

#if PACKED
// Separates the transforms of the even and the odd samples, and joins them with `turn`, which is
// exp(-i pi bin / points). A bin beyond the last is the conjugate of its mirror image.
float2 unpacked_bin(global const float2* spectrum, int points, int bin, float2 turn) {
    const int own = bin < points ? bin : bin - points;
    const float2 front = spectrum[own] / 2;
    const float2 back = conjugate(spectrum[own == 0 ? 0 : points - own]) / 2;
    return front + back + complex_product((float2)(front.y - back.y, back.x - front.x), turn);
}
#endif

// The power of a bin and the interbin power, which is half the squared difference of two neighbouring bins. The last
// bin has no next one, and uses the one before it instead. `turns` are those of `unpacked_bin` for the two.
float2 powers_at(global const Bin* spectrum, long bins, long bin, real scale, float4 turns) {
#if PACKED
    const real2 own = unpacked_bin(spectrum, bins - 1, bin, turns.lo) * scale;
    const real2 next = unpacked_bin(spectrum, bins - 1, bin + 1, turns.hi) * scale;
#elif COMPLEX
    const real2 own = spectrum[bin] * scale;
    const real2 next = spectrum[bin + 1 < bins ? bin + 1 : bin - 1] * scale;
#else
    return (float)fabs(spectrum[bin] * scale);
#endif
#if COMPLEX
    return (float2)(squared_magnitude(own), squared_magnitude(PLANES == 2 ? (own - next) * (real)M_SQRT1_2_F : own));
#endif
}

// On a GPU, LANES work-items hold a block in their registers, and a work-group has several blocks. On a CPU, its one
// work-item holds all of one block.
#define GROUP (LANES * BLOCKS_IN_GROUP)
#define OWN_LANE (int)(get_local_id(0) % LANES)
#if LANES == 1
#define BLOCK_MEMORY local
#define FOR_EACH_OWN_BIN(i) for (int i = 0; i < count; ++i)
#else
#define BLOCK_MEMORY private
#define FOR_EACH_OWN_BIN(i) _Pragma("unroll") for (int i = 0; i < EACH; ++i)
#endif

// Sums a count over a block's lanes. Successive calls must alternate between an odd and an even `turn`: they then use
// different halves of `shared`, which saves a barrier.
uint lanes_count(uint own, local uint4* shared, int turn) {
#if LANES == 1
    return own;
#else
    local uint4* parts = shared + ((turn & 1) * GROUP + get_local_id(0) - OWN_LANE) / 4;
    ((local uint*)parts)[OWN_LANE] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint4 sum = 0;
    for (int i = 0; i < LANES / 4; ++i) sum += parts[i];
    return sum.x + sum.y + sum.z + sum.w;
#endif
}

// Sums over a block's lanes, in a fixed order. Only the first gets the result.
float4 lanes_sum(float4 own, local float4* shared) {
#if LANES > 1
    shared[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 1; i < LANES && OWN_LANE == 0; ++i) own += shared[get_local_id(0) + i];
#endif
    return own;
}

// The median is found by bisection on the bits of the powers, since floats that are not negative sort as their bits do,
// with NaN last. A key packs the top 15 bits of a bin's power in each plane into the two halves of one word. Counts and
// medians are packed in the same way, so that each instruction serves both planes.
#define BOTH_PLANES 0x10001u
#define KEY_OF_INFINITY 0x7F80u

uint count_below(BLOCK_MEMORY const uint* keys, int count, uint limits) {
    const uint highest = limits + 0x7FFF * BOTH_PLANES;
    uint below = 0;
    FOR_EACH_OWN_BIN(i) below += (highest - keys[i]) >> 15 & BOTH_PLANES;
    return below;
}

// Measures each block of `series_count` spectra, which have their results from `first_series` on. The level is the mean
// of the powers below `clip` times their median. `steps` holds exp(-i pi n / points) for the n within a block.
kernel void whiten_measure(global const Bin* spectra, long offset, long bins, long series_count, long first_series,
                           global const long* edges, long blocks, global const float2* restrict steps, float clip,
                           float gain, global float* all_levels, global real* scales, global White* restrict output,
                           long output_offset, global uint* overflow, long overflow_slot) {
    BLOCK_MEMORY float2 powers[EACH];
    BLOCK_MEMORY uint keys[EACH];
    local uint4 counts[GROUP / 2 + 1];
    local float4 sums[GROUP];
    const long job = get_global_id(0) / LANES;
    const Division place = divide_index(min(job, series_count * blocks - 1), blocks);
    const long series = first_series + place.quotient;
    global const Bin* spectrum = spectra + offset + place.quotient * (bins - PACKED);
    const long first = edges[place.remainder];
    const int count = edges[place.remainder + 1] - first;
    const real scale = series_scale(spectrum, bins);
    const float2 turn = PACKED ? root_of_unity(first, 2 * (bins - 1)) : (float2)0;

#if PACKED && PLANES == 2 && LANES > 1
    // Each bin is unpacked once, and reaches the lane before its own through local memory.
    local float2 all_unpacked[BLOCKS_IN_GROUP][EACH * LANES + 1];
    local float2* unpacked = all_unpacked[get_local_id(0) / LANES];
    FOR_EACH_OWN_BIN(i) {
        const int index = min(i * LANES + OWN_LANE, count - 1);
        powers[i] = unpacked_bin(spectrum, bins - 1, first + index, complex_product(turn, steps[index])) * scale;
        if (i * LANES + OWN_LANE < count) unpacked[index] = powers[i];
    }
    if (OWN_LANE == 0)
        unpacked[count] = unpacked_bin(spectrum, bins - 1, first + count, complex_product(turn, steps[count])) * scale;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH_OWN_BIN(i) {
        const float2 next = unpacked[min(i * LANES + OWN_LANE + 1, count)];
        powers[i] = (float2)(squared_magnitude(powers[i]), squared_magnitude((powers[i] - next) * M_SQRT1_2_F));
    }
#else
    FOR_EACH_OWN_BIN(i) {
        const int index = min(i * LANES + OWN_LANE, count - 1);
        const float4 turns =
            PACKED ? (float4)(complex_product(turn, steps[index]), complex_product(turn, steps[index + 1])) : (float4)0;
        powers[i] = powers_at(spectrum, bins, first + index, scale, turns);
    }
#endif
    // The samples of a transform are finite, so only an overflow spoils its bins.
    bool overflowed = false;
    global White* white = output + output_offset + series * ((bins - 1) * PLANES + 1) + first * PLANES;
    const int interbins = min((long)count, bins - 1 - first);
    FOR_EACH_OWN_BIN(i) {
        const int index = i * LANES + OWN_LANE;
        overflowed |= PACKED && isnan(powers[i].x);
#if !AMPLITUDES
        if (index < count) white[index * PLANES] = powers[i].x;
        if (PLANES == 2 && index < interbins) white[index * PLANES + 1] = powers[i].y;
#endif
        if (index >= count) powers[i] = NAN;
        keys[i] = (as_uint(powers[i].x) >> 16 & 0x7FFF) | (as_uint(powers[i].y) & 0x7FFF0000);
    }
    if (overflowed) report_overflow(overflow, overflow_slot);
    const uint valid = lanes_count(count_below(keys, count, KEY_OF_INFINITY * BOTH_PLANES), counts, 1);
    // This finds the exponent of the median and 7 bits of its mantissa, which is plenty for a clipping level.
    uint median = 0;
    for (int bit = 14; bit >= 0; --bit) {
        const uint below = lanes_count(count_below(keys, count, median | BOTH_PLANES << bit), counts, bit);
        median |= ((valid + 0x7FFF * BOTH_PLANES - 2 * below) >> 15 & BOTH_PLANES) << bit;
    }
    median += BOTH_PLANES;
    const float2 limit = clip * (float2)(as_float(median << 16), as_float(median & 0xFFFF0000));
    float4 kept = 0;
    FOR_EACH_OWN_BIN(i) {
        kept.xz += powers[i].x < limit.x ? (float2)(powers[i].x, 1) : (float2)0;
        kept.yw += powers[i].y < limit.y ? (float2)(powers[i].y, 1) : (float2)0;
    }
    kept = lanes_sum(kept, sums);
    if (OWN_LANE > 0) return;
    if (place.remainder == 0) scales[series] = scale;
    global float* levels = all_levels + (series * blocks + place.remainder) * PLANES;
    levels[0] = kept.x > 0 ? gain * kept.x / kept.z : NAN;
    if (PLANES == 2) levels[1] = kept.y > 0 ? gain * kept.y / kept.w : NAN;
}

// A level from few bins is itself noisy. If it is as good as the mean of k powers, then noise passes a given ratio with
// the chance (1 + ratio / k)^-k, which is far more often than e^-ratio. This returns the power that would be as rare
// with an exact level, so that significances hold. Noise never reaches a power of 60, so from there on the result stays
// in proportion to the ratio, and bright signals keep their relative strengths. A small ratio takes a faster series.
float calibrated(float ratio, float k) {
    const float u = ratio / k;
    if (u < 0.06f) return ratio * (1 - u * (0.5f - u * (1.0f / 3 - u * (0.25f - u * 0.2f))));
    const float power = k * log1p(u);
    return power < 60 ? power : 60 * u / expm1(60 / k);
}

// The bins from the centre of one block to that of the next, with one stretch more at each end of the spectrum.
typedef struct {
    long first;
    long end;
    long low_block;
    long high_block;
    float low_centre;   // In bins from `first`.
    float high_centre;  // Likewise.
    float low_width;
    float high_width;
} Stretch;

Stretch stretch_before(long block, global const long* edges, long blocks, long bins) {
    Stretch stretch;
    stretch.first = block == 0 ? 0 : (edges[block - 1] + edges[block]) / 2;
    stretch.end = block == blocks ? bins : (edges[block] + edges[block + 1]) / 2;
    stretch.low_block = max(block - 1, 0L);
    stretch.high_block = min(stretch.low_block + 1, blocks - 1);
    global const long* low = edges + stretch.low_block;
    global const long* high = edges + stretch.high_block;
    stretch.low_centre = 0.5f * (low[0] + low[1] - 1 - 2 * stretch.first);
    stretch.high_centre = 0.5f * (high[0] + high[1] - 1 - 2 * stretch.first);
    stretch.low_width = low[1] - low[0];
    stretch.high_width = high[1] - high[0];
    return stretch;
}

float2 planes_at(global const float* levels, long block) {
    return (float2)(levels[block * PLANES], levels[block * PLANES + PLANES - 1]);
}

// A GPU's work-item has this many loads under way at once.
#define DIVIDED_AT_ONCE (ON_CPU ? 1 : 8)

// One work-group for each stretch of each series. `mask`, if any, has a bit set for each entry that is removed.
// `spectra` are only for AMPLITUDES.
kernel void whiten_divide(global const Bin* spectra, long offset, long bins, global const long* edges, long blocks,
                          global const float* levels, global const real* scales, global const uint* mask, int calibrate,
                          global White* output, long output_offset) {
    const Division place = divide_index(get_group_id(0), blocks + 1);
    const long entries = (bins - 1) * PLANES + 1;
    global White* white = output + output_offset + place.quotient * entries;
    const Stretch stretch = stretch_before(place.remainder, edges, blocks, bins);
    const long first_bin = edges[0];

    const float span = fmax(stretch.high_centre - stretch.low_centre, 1.0f);
    const float low_bin = stretch.first + stretch.low_centre;
    // Between two centres whose frequencies differ by more than 5 %, the level follows a power law, as red noise does.
    // Between closer ones a straight line is as good, and cheaper.
    const bool steep = span > 0.05f * low_bin;
    const float log_span = steep ? log2(1 + span / low_bin) : 1;
    global const float* own_levels = levels + place.quotient * blocks * PLANES;
    const float2 below = planes_at(own_levels, stretch.low_block), above = planes_at(own_levels, stretch.high_block);
    const float2 low = isnan(below) ? above : below;
    float2 high = isnan(above) ? below : above;
    // Below the first centre the level may rise towards 0 Hz, but never fall.
    if (place.remainder == 0) high = fmin(high, low);
    const float2 rise = steep ? log2(high / low) : high - low;
    const float per_bin = 1 / span;

    const long first_entry = stretch.first * PLANES;
    const int count = min(stretch.end * PLANES, entries) - first_entry;
    const int unwhitened = max(first_bin - stretch.first, 0L) * PLANES;
    white += first_entry;
    for (int first = get_local_id(0); first < count; first += DIVIDED_AT_ONCE * DIVIDING_GROUP) {
#if !AMPLITUDES
        float raws[DIVIDED_AT_ONCE];
#pragma unroll
        for (int turn = 0; turn < DIVIDED_AT_ONCE; ++turn)
            raws[turn] = first + turn * DIVIDING_GROUP < count ? white[first + turn * DIVIDING_GROUP] : 0;
#endif
#pragma unroll
        for (int turn = 0; turn < DIVIDED_AT_ONCE; ++turn) {
            const uint i = first + turn * DIVIDING_GROUP;
            if (i >= count) break;
            const float distance = i / PLANES - stretch.low_centre;
            const float2 line = i % PLANES == 0 ? (float2)(low.x, rise.x) : (float2)(low.y, rise.y);
            // Before the first centre `along` is negative, and there `mix` would be undefined.
            float along = distance * per_bin;
            float level = line.x + line.y * along;
            if (steep) {
                along = log2(1 + distance / low_bin) / log_span;
                level = line.x * exp2(along * line.y);
            }
            // Clipping costs the level some precision, so it is taken to be as good as the mean of three quarters of a
            // block.
            const float k = 0.75f * mix(stretch.low_width, stretch.high_width, clamp(along, 0.0f, 1.0f));
#if AMPLITUDES
            const real2 value = spectra[offset + place.quotient * bins + stretch.first + i] * scales[place.quotient];
            const float raw = squared_magnitude(value);
#else
            const float raw = raws[turn];
#endif
            const float ratio = raw / level;
            const long entry = first_entry + i;
            const bool removed = i < unwhitened || (mask != 0 && (mask[entry >> 5] >> (entry & 31) & 1) != 0);
            // A line can stand far above rounding noise; sums of 32 such powers must still be finite.
            const float bounded = ratio > 1e30f ? 1e30f : ratio;
            const float power = removed ? NAN : calibrate ? calibrated(bounded, k) : bounded;
#if AMPLITUDES
            white[i] = convert_float2(value) * rsqrt(fmax(raw, FLT_MIN)) * sqrt(power);
#else
            white[i] = power;
#endif
        }
    }
}

// A work-item finds the white noise of one series. It takes the geometric mean of up to 64 levels from the later half
// of the blocks, where red noise is weakest.
kernel void whiten_noise(long blocks, global const float* levels, global const real* scales, long series_count,
                         float samples, global float* noise, long noise_offset) {
    const long series = get_global_id(0);
    if (series >= series_count) return;
    float sum = 0;
    float count = 0;
#pragma unroll 16
    for (long block = blocks / 2; block < blocks; block += blocks / 128 + 1) {
        const float level = levels[(series * blocks + block) * PLANES];
        sum += isnan(level) ? 0 : log2(level);
        count += isnan(level) ? 0 : 1;
    }
    const real scale = scales[series];
    noise[noise_offset + series] = sqrt(exp2(sum / count) / samples) / (COMPLEX ? scale : sqrt(scale));
}
