// Finds the boxcars above the threshold in one tier, and keeps the strongest on the device.

#include "boxcar_tier.cl"

// These are repeated on the host.
#define TILE 1024
#define COARSENING 16
#define SLOTS 176
#define BINS 4096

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

// Offers the boxcar made of `parts` sums of `length`, from `sums[start]` on. Both its ends must hold some of the
// signal; otherwise a bright pulse would be found again in every wide boxcar that touches it, and hide its neighbours.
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
// A tile with detections sets its entry of `occupied` and fills its SLOTS of `found`. `coarse` is the next tier's
// series.
kernel void search_boxcars(SERIES, VIEW(const float, gains), VIEW(float, coarse), VALIDITY, float threshold,
                           global uint* occupied, global uint* found, global Tally* tally) {
    local float buffers[2][STARTS + 2 * HALO];
    local uint slots[SLOTS + 1];
    const long tiles = ((coarse_end - coarse_first) * COARSENING + TILE - 1) / TILE;
    const Division place = divide_index(get_group_id(0), tiles);
    const long line = place.quotient;
    const long first = coarse_first * COARSENING + place.remainder * TILE;
    const Stretch stretch = stretch_from(PASS(in), total_rows, padded, trials, absent, line, first - HALO);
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
            if (row < coarse_end)
                IN_SERIES(coarse, line, row) = present ? standard.x + sum / (COARSENING * standard.y) : NAN;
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
