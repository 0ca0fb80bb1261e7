// Finds the boxcars above the threshold in one tier, and keeps the strongest of them on the device; see
// src/stages/bursts/boxcar_search.cpp.

#include "boxcar_tier.cl"

// Counts the detections so far by their S/N. When they are too many to keep, the histogram tells where to cut.
typedef struct {
    ulong dropped;
    uint kept;
    uint kept_before;
    uint tallied;
    uint cutoff;  // The weakest bin that is kept.
    uint histogram[BINS];
} Tally;
STATIC_ASSERT(sizeof(Tally) == TALLY_BYTES, tally_matches_the_host);

// A key holds the upper bits of the S/N, then the boxcar's position within its slot, then the index of its width. So
// the larger of two keys is the stronger detection.
typedef struct {
    long centre;
    int line;
    uint key;
} Detection;
STATIC_ASSERT(sizeof(Detection) == DETECTION_BYTES, detection_matches_the_host);

// The bin of the histogram that a key falls in.
uint bin_of(uint key) {
    return min((key >> KEY_BIN_SHIFT) - FIRST_KEY_BIN, BINS - 1u);
}

// A pulse passes the threshold in many boxcars that overlap, so a strip keeps only the strongest in each slot. Widths
// of up to 6 rows have a slot for every 8 rows, widths of up to 24 one for every 32, and the rest one for every 64.
#define FIRST_MEDIUM_SLOT (STRIP / 8)
#define FIRST_WIDE_SLOT (FIRST_MEDIUM_SLOT + STRIP / 32)
STATIC_ASSERT(FIRST_WIDE_SLOT + STRIP / 64 == SLOTS, host_makes_room_for_every_slot);

int slot_of(int index, int centre) {
    return index < 5 ? centre / 8 : index < 9 ? FIRST_MEDIUM_SLOT + centre / 32 : FIRST_WIDE_SLOT + centre / 64;
}

int first_centre_of(int slot) {
    return slot < FIRST_MEDIUM_SLOT ? slot * 8
           : slot < FIRST_WIDE_SLOT ? (slot - FIRST_MEDIUM_SLOT) * 32
                                    : (slot - FIRST_WIDE_SLOT) * 64;
}

#define KEY_LOW_MASK ((1u << KEY_LOW_BITS) - 1)
#define STARTS (STRIP + 2 * HALO)
#if ON_CPU
#define SEARCH_GROUP 1
#define LANES 16
typedef float16 Lanes;
#define LOAD_LANES(p) vload16(0, p)
#define STORE_LANES(values, p) vstore16(values, 0, p)
#define ANY(test) any(test)
#else
#define SEARCH_GROUP GPU_GROUP
#define LANES 1
typedef float Lanes;
#define LOAD_LANES(p) (*(p))
#define STORE_LANES(values, p) (*(p) = (values))
#define ANY(test) (test)
#endif

// Enters a boxcar in its slot, if it passes the threshold. It is made of `parts` sums of `length` rows, from
// `sums[start]` on. Both of its end parts must hold some of the signal: 0.2 of it for halves and 0.12 for thirds, which
// is a little over a third of an even share. Otherwise a bright narrow pulse would be found again in every wide boxcar
// that touches it, and would take the slots of its neighbours.
void offer(local uint* slots, local const float* sums, int start, int length, int parts, int index, float gain,
           float threshold) {
    float sum = sums[start];
    for (int part = 1; part < parts; ++part) sum += sums[start + part * length];
    const float weaker_end = fmin(sums[start], sums[start + (parts - 1) * length]);
    const int centre = start + parts * length / 2 - HALO;
    if (!(sum * gain >= threshold) || weaker_end < (parts == 3 ? 0.12f : 0.2f) * sum || centre < 0 || centre >= STRIP)
        return;
    const int slot = slot_of(index, centre);
    const uint key = ((as_uint(sum * gain) << 1) + KEY_LOW_MASK & ~KEY_LOW_MASK) |
                     (centre - first_centre_of(slot)) << KEY_WIDTH_BITS | index;
    atomic_max(slots + slot, key);
    slots[SLOTS] = 1;
}

// A work-group owns the boxcars that are centred in one strip of one series. At each of six levels it has the sums of
// 2^level rows in local memory, tests two and three of them in a row, and keeps the pairs for the next level. A strip
// with detections sets its entry of `occupied` and fills its SLOTS of `found`. `coarse` gets the next tier's series.
kernel void search_boxcars(SERIES, VIEW(const float, gains), VIEW(float, coarse), VALIDITY, float threshold,
                           global uint* occupied, global uint* found, global Tally* tally) {
    local float buffers[2][STARTS + 2 * HALO];
    local uint slots[SLOTS + 1];
    const long strips = ((coarse_end - coarse_first) * COARSENING + STRIP - 1) / STRIP;
    const Division place = divide_index(get_group_id(0), strips);
    const long line = place.quotient;
    const long first = coarse_first * COARSENING + place.remainder * STRIP;
    const Stretch stretch = stretch_from(PASS(in), total_rows, padded, trials, absent, line, first - HALO);
    global const float* gain = &IN_FRAMES(gains, first / SEGMENT, line * WIDTHS);
    const int self = get_local_id(0);

    const float2 before = standard_at(PASS(running), line, first - 1);
    const float2 early = standard_at(PASS(running), line, first);
    const float2 late = standard_at(PASS(running), line, first + STRIP / 2);
    const float2 after = standard_at(PASS(running), line, first + STRIP);
#pragma unroll 17
    for (int i = self; i < STARTS; i += SEARCH_GROUP) {
        const float2 standard = i < HALO ? before : i < HALO + STRIP / 2 ? early : i < HALO + STRIP ? late : after;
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
        for (int i = self; i < STRIP / COARSENING; i += SEARCH_GROUP) {
            const float sum = sums[HALO + i * COARSENING];
            const float2 standard = i < STRIP / 2 / COARSENING ? early : late;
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

// One work-item raises the cutoff until the bins from it upwards fit in `capacity`. Only whole bins are dropped, so
// that what is kept does not depend on the order in which it was found.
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

// Fills `kept` with the detections that pass the cutoff: those of earlier blocks in `kept_before`, and those that this
// block's strips have found. Each series has `strips` of them, from row `first` on.
kernel void keep_detections(global Tally* tally, global const Detection* kept_before, global Detection* kept,
                            global const uint* occupied, global const uint* found, long lines, long strips,
                            long first) {
    for (long i = get_global_id(0); i < tally->kept_before; i += get_global_size(0)) {
        if (bin_of(kept_before[i].key) >= tally->cutoff) kept[atomic_inc(&tally->kept)] = kept_before[i];
    }
    const long strip = get_global_id(0);
    if (strip >= lines * strips || !occupied[strip]) return;
    const Division place = divide_index(strip, strips);
    for (int slot = 0; slot < SLOTS; ++slot) {
        const uint key = found[strip * SLOTS + slot];
        if (key == 0 || bin_of(key) < tally->cutoff) continue;
        const long centre =
            first + place.remainder * STRIP + first_centre_of(slot) + ((key & KEY_LOW_MASK) >> KEY_WIDTH_BITS);
        const Detection detection = {centre, (int)place.quotient, key};
        kept[atomic_inc(&tally->kept)] = detection;
    }
}
