// The boxcar search of one tier; see src/stages/bursts/boxcar_search.h. `running` is that of RunningLevel.

#include "views.cl"

// These are repeated on the host.
#define LOG_CHUNK 9
#define SEGMENT 4096
#define TILE 1024
#define COARSENING 16
#define WIDTHS 12
#define LEAST_ROWS 32
#define SLOTS 176
#define BINS 4096

// 1, 2, 3, 4, 6, 8 ... 64
int width_at(int index) {
    return index == 0 ? 1 : (3 - index % 2) << ((index - 1) / 2);
}

#define SERIES VIEW(const float, in), VIEW(const float, running)
// The arguments of `valid_end`, and a value that stands for a missing one.
#define VALIDITY long total_rows, global const int *spoilt, long spoilt_lines, float absent

// Some rows of one line, counted from a row of the caller's choice.
typedef struct {
    global const float* samples;
    int first;
    int end;
    float absent;
} Stretch;

Stretch stretch_from(VIEW(const float, in), VALIDITY, long line, long row) {
    const long end = min(in_end, valid_end(total_rows, spoilt, spoilt_lines, line));
    const Stretch stretch = {&IN_SERIES(in, line, row), (int)max(in_first - row, 0L),
                             (int)clamp(end - row, 0L, 2L * SEGMENT), absent};
    return stretch;
}

// The level, and the inverse of the scale, at `row`.
float2 standard_at(VIEW(const float, running), long line, long row) {
    if (row < 0 || !HOLDS(running, row >> LOG_CHUNK)) return NAN;
    const float2 own = vload2(0, &IN_FRAMES(running, row >> LOG_CHUNK, 2 * line));
    return (float2)(own.x, 1 / own.y);
}

// In units of the noise, and small enough to be squared; NaN if missing.
float standardised(Stretch stretch, int row, float2 standard) {
    const float value = row >= stretch.first && row < stretch.end ? stretch.samples[row] : NAN;
    const float score = (value - standard.x) * standard.y;
    return fabs(value) <= FLT_MAX && value != stretch.absent && score == score ? clamp(score, -1e15f, 1e15f) : NAN;
}

float or_zero(float value) {
    return value == value ? value : 0;
}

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
    const Stretch stretch = stretch_from(PASS(in), total_rows, spoilt, spoilt_lines, absent, line, first);
    const int self = get_local_id(0);

    for (int chunk = self; chunk < CHUNKS; chunk += NOISE_GROUP)
        standards[chunk] = standard_at(PASS(running), line, first + (chunk << LOG_CHUNK));
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (int i = self; i < FOURS; i += NOISE_GROUP) sums[i] = four_rows(stretch, 4 * i, standards[4 * i >> LOG_CHUNK]) / 2;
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

// The detections kept so far, and what it takes to keep only the strongest.
typedef struct {
    ulong dropped;
    uint kept;
    uint kept_before;
    uint tallied;
    uint cutoff;  // The weakest bin that is kept.
    uint histogram[BINS];
} Tally;

// A key orders detections by S/N: it is the float's upper bits, then 6 of the place in a slot and 4 of the width.
typedef struct {
    long centre;
    int line;
    uint key;
} Detection;

// 256 to an octave of S/N, from 1.
uint bin_of(uint key) {
    return min((key >> 16) - (127u << 8), BINS - 1u);
}

// A tile keeps the strongest boxcar of up to 6 rows in every 8, of up to 24 in every 32, and of the rest in every 64.
int slot_of(int index, int centre) {
    return index < 5 ? centre / 8 : index < 9 ? 128 + centre / 32 : 160 + centre / 64;
}

int first_centre_of(int slot) {
    return slot < 128 ? slot * 8 : slot < 160 ? (slot - 128) * 32 : (slot - 160) * 64;
}

#define HALO 32
#define STARTS (TILE + 2 * HALO)
#if ON_CPU
#define SEARCH_GROUP 1
#define LANES 16
typedef float16 Lanes;
#define LOAD_LANES(p) vload16(0, p)
#define STORE_LANES(values, p) vstore16(values, 0, p)
#define ANY(test) any(test)
#else
#define SEARCH_GROUP 64
#define LANES 1
typedef float Lanes;
#define LOAD_LANES(p) (*(p))
#define STORE_LANES(values, p) (*(p) = (values))
#define ANY(test) (test)
#endif

// Offers the boxcar made of `parts` sums of `length`, from `sums[start]` on. Both its ends must hold some of the signal;
// otherwise a bright pulse would be found again in every wide boxcar that touches it, and hide its neighbours.
void offer(local uint* slots, local const float* sums, int start, int length, int parts, int index, float gain,
           float threshold) {
    float sum = sums[start];
    for (int part = 1; part < parts; ++part) sum += sums[start + part * length];
    const float weaker_end = fmin(sums[start], sums[start + (parts - 1) * length]);
    const int centre = start + parts * length / 2 - HALO;
    if (!(sum * gain >= threshold) || weaker_end < (parts == 3 ? 0.12f : 0.2f) * sum || centre < 0 || centre >= TILE)
        return;
    const int slot = slot_of(index, centre);
    const uint key = ((as_uint(sum * gain) << 1) + 1023 & ~1023u) | (centre - first_centre_of(slot)) << 4 | index;
    atomic_max(slots + slot, key);
    slots[SLOTS] = 1;
}

// A work-group owns the boxcars centred in one tile of one line. It doubles their width six times in local memory.
// A tile with detections sets its entry of `occupied` and fills its SLOTS of `found`. `coarse` is the next tier's series.
kernel void search_boxcars(SERIES, VIEW(const float, gains), VIEW(float, coarse), VALIDITY, float threshold,
                           global uint* occupied, global uint* found, global Tally* tally) {
    local float buffers[2][STARTS + 2 * HALO];
    local uint slots[SLOTS + 1];
    const long tiles = ((coarse_end - coarse_first) * COARSENING + TILE - 1) / TILE;
    const Division place = divide_index(get_group_id(0), tiles);
    const long line = place.quotient;
    const long first = coarse_first * COARSENING + place.remainder * TILE;
    const Stretch stretch = stretch_from(PASS(in), total_rows, spoilt, spoilt_lines, absent, line, first - HALO);
    global const float* gain = &IN_FRAMES(gains, first / SEGMENT, line * WIDTHS);
    const int self = get_local_id(0);

    const float2 before = standard_at(PASS(running), line, first - 1);
    const float2 early = standard_at(PASS(running), line, first);
    const float2 late = standard_at(PASS(running), line, first + TILE / 2);
    const float2 after = standard_at(PASS(running), line, first + TILE);
#pragma unroll 17
    for (int i = self; i < STARTS; i += SEARCH_GROUP) {
        const float2 standard = i < HALO ? before : i < HALO + TILE / 2 ? early : i < HALO + TILE ? late : after;
        buffers[0][i] = or_zero(standardised(stretch, i, standard));
    }
    for (int i = self; i < 2 * HALO; i += SEARCH_GROUP) buffers[0][STARTS + i] = buffers[1][STARTS + i] = 0;
    for (int i = self; i <= SLOTS; i += SEARCH_GROUP) slots[i] = 0;

#pragma unroll
    for (int level = 0; level < 6; ++level) {
        barrier(CLK_LOCAL_MEM_FENCE);
        local const float* sums = buffers[level % 2];
        const int length = 1 << level;
        const float single = level == 0 ? gain[0] : 0;
        const float twice = gain[2 * level + 1];
        const float thrice = level < 5 ? gain[2 * level + 2] : 0;
        Lanes best = 0;
#pragma unroll 17
        for (int i = self * LANES; i < STARTS; i += SEARCH_GROUP * LANES) {
            const Lanes one = LOAD_LANES(sums + i);
            const Lanes two = one + LOAD_LANES(sums + i + length);
            best = max(best, two * twice);
            if (level == 0) best = max(best, one * single);
            if (level == 5) continue;
            best = max(best, (two + LOAD_LANES(sums + i + 2 * length)) * thrice);
            STORE_LANES(two, buffers[1 - level % 2] + i);
        }
        if (ANY(best >= threshold)) {
#pragma unroll 1
            for (int i = self; i < STARTS; i += SEARCH_GROUP) {
                if (level == 0) offer(slots, sums, i, 1, 1, 0, single, threshold);
                offer(slots, sums, i, length, 2, 2 * level + 1, twice, threshold);
                if (level < 5) offer(slots, sums, i, length, 3, 2 * level + 2, thrice, threshold);
            }
        }
        if (length != COARSENING) continue;
        for (int i = self; i < TILE / COARSENING; i += SEARCH_GROUP) {
            const float sum = sums[HALO + i * COARSENING];
            const float2 standard = i < TILE / 2 / COARSENING ? early : late;
            const long row = first / COARSENING + i;
            bool present = sum != 0;
            for (int j = 0; j < COARSENING && !present; ++j)
                present = !isnan(standardised(stretch, HALO + i * COARSENING + j, standard));
            if (row < coarse_end) IN_SERIES(coarse, line, row) = present ? standard.x + sum / (COARSENING * standard.y) : NAN;
        }
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    if (self == 0) occupied[get_group_id(0)] = slots[SLOTS];
    if (slots[SLOTS] == 0) return;
    for (int i = self; i < SLOTS; i += SEARCH_GROUP) {
        found[get_group_id(0) * SLOTS + i] = slots[i];
        if (slots[i] == 0) continue;
        atomic_inc(tally->histogram + bin_of(slots[i]));
        atomic_inc(&tally->tallied);
    }
}

// One work-item raises the cutoff until the bins from it upwards fit in `capacity`. Whole bins go, so that what is kept
// does not depend on the order of finding.
kernel void raise_cutoff(global Tally* tally, uint capacity) {
    tally->kept_before = tally->kept;
    tally->kept = 0;
    uint bin = 0;
    for (; bin < tally->cutoff || tally->tallied > capacity; ++bin) {
        tally->dropped += tally->histogram[bin];
        tally->tallied -= tally->histogram[bin];
        tally->histogram[bin] = 0;
    }
    tally->cutoff = bin;
}

// Fills `kept` with what passes the cutoff, of `kept_before` and of the tiles. Each line has `tiles` from row `first`.
kernel void keep_detections(global Tally* tally, global const Detection* kept_before, global Detection* kept,
                            global const uint* occupied, global const uint* found, long lines, long tiles, long first) {
    for (long i = get_global_id(0); i < tally->kept_before; i += get_global_size(0)) {
        if (bin_of(kept_before[i].key) >= tally->cutoff) kept[atomic_inc(&tally->kept)] = kept_before[i];
    }
    const long tile = get_global_id(0);
    if (tile >= lines * tiles || !occupied[tile]) return;
    const Division place = divide_index(tile, tiles);
    for (int slot = 0; slot < SLOTS; ++slot) {
        const uint key = found[tile * SLOTS + slot];
        if (key == 0 || bin_of(key) < tally->cutoff) continue;
        const long centre = first + place.remainder * TILE + first_centre_of(slot) + (key >> 4 & 63);
        const Detection detection = {centre, (int)place.quotient, key};
        kept[atomic_inc(&tally->kept)] = detection;
    }
}
