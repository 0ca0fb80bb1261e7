// Finds the boxcars that are above the threshold and are local peaks; see src/stages/bursts/boxcar_search.cpp.

#include "boxcar_noise.cl"

#define WIDTHS 12
constant int widths[WIDTHS] = {WIDTH_LIST};
// Boxcars of the first six widths start at every row, and the others at every fourth.
#define NARROW 6

// A strip is cut into regions of 64 rows. Each has a slot for the strongest narrow peak in every 8 rows, and one for
// the strongest wide peak in every 32. A slot holds a key: the upper bits of the S/N, then whether it stands on a local
// level, then the peak's first row within the slot, then the index of its width. So the larger of two keys is the
// stronger peak.
#define REGION 64
#define REGION_SLOTS 10
#define REGIONS (LONGEST_STRIP / REGION)
STATIC_ASSERT(REGIONS == 32 && SLOTS / REGION_SLOTS == REGIONS, regions_fit_a_mask);

int slot_of(int start, int index) {
    return start / REGION * REGION_SLOTS + (index < NARROW ? start % REGION / 8 : 8 + start % REGION / 32);
}

uint key_of(float snr, bool local_level, int start, int index) {
    return as_uint(snr) >> 10 << 10 | (uint)local_level << 9 | start % (index < NARROW ? 8 : 32) << 4 | index;
}

int start_in(int slot, uint key) {
    const int place = slot % REGION_SLOTS;
    return slot / REGION_SLOTS * REGION + (place < 8 ? place * 8 : (place - 8) * 32) + (key >> 4 & 31);
}

// A standardised window, in which the boxcars that start from row `first` up to `end` are searched.
typedef struct {
    local const float* rows;
    local const float* quads;
    // For each width, the factor that turns a sum into an S/N.
    local const float* gains;
    int first;
    int end;
    int least_index;
    int most_index;
    float threshold;
    // Whether the narrow boxcars stand on a local level.
    bool local_level;
} Strip;

float snr_at(Strip strip, int start, int index) {
    float sum = 0;
    if (index < NARROW) {
        for (int i = 0; i < widths[index]; ++i) sum += strip.rows[place_of_row(start + i)];
    } else {
        for (int i = 0; i < widths[index] / 4; ++i) sum += strip.quads[start / 4 + i];
    }
    return sum * strip.gains[index];
}

// Only the strip's own boxcars may outdo one of them. The next strip has another noise, and might rank them otherwise.
bool is_outdone(Strip strip, float snr, int start, int index) {
    if (index >= NARROW) start &= ~3;
    return start >= strip.first && start < strip.end && snr_at(strip, start, index) > snr;
}

// Whether no boxcar that is shifted by a step, or is one or two widths away and shares an end or the centre, is
// stronger. The widths below the least that is searched count too, since a finer tier finds those pulses.
bool is_peak(Strip strip, float snr, int start, int index) {
    const int width = widths[index];
    // A pulse that a wrong DM has smeared is a plateau, on which noise makes many peaks. A true one stands well above
    // at least one of its flanks. Where both are clearly on a plateau, it must be a detection above that.
    const float flank = fmin(snr_at(strip, start - width, index), snr_at(strip, start + width, index));
    if (snr - flank < (flank > 3 ? 0.9f : 0.55f) * strip.threshold) return false;
    const int stride = index < NARROW ? 1 : 4;
    if (is_outdone(strip, snr, start - stride, index) || is_outdone(strip, snr, start + stride, index)) return false;
    for (int other = max(index - 2, 0); other <= min(index + 2, strip.most_index); ++other) {
        for (int side = 0; side <= 2 && other != index; ++side) {
            if (is_outdone(strip, snr, start + (width - widths[other]) * side / 2, other)) return false;
        }
    }
    return true;
}

// Enters the peaks that start in one cell, and have the width `index`, in their slots.
void enter_peaks(Strip strip, int cell, int index, local uint* slots, local uint* occupied) {
    for (int start = cell * CELL; start < (cell + 1) * CELL; start += index < NARROW ? 1 : 4) {
        const float snr = snr_at(strip, start, index);
        if (snr < strip.threshold || !is_peak(strip, snr, start, index)) continue;
        atomic_max(slots + slot_of(start - strip.first, index),
                   key_of(snr, strip.local_level && index < NARROW, start - strip.first, index));
        atomic_or(occupied, 1u << (start - strip.first) / REGION);
    }
}

float largest_of_four(float4 values) {
    return max(max(values.x, values.y), max(values.z, values.w));
}

float largest_of(float16 values) {
    const float8 pairs = max(values.lo, values.hi);
    return largest_of_four(max(pairs.lo, pairs.hi));
}

// Returns a bit for each width at which a boxcar that starts in `cell` passes the threshold.
uint widths_above(Strip strip, int cell) {
    uint found = 0;
#define TEST(index, largest) found |= (uint)((largest)*strip.gains[index] >= strip.threshold) << index
    const float16 own = load_cell((local const float4*)strip.rows, cell);
    const float8 next = load_cell((local const float4*)strip.rows, cell + 1).lo;
    float16 sums = own;
    TEST(0, largest_of(sums));
    sums += (float16)(own.s1234, own.s5678, own.s9abc, own.sdef, next.s0);
    TEST(1, largest_of(sums));
    sums += (float16)(own.s2345, own.s6789, own.sabcd, own.sef, next.s01);
    TEST(2, largest_of(sums));
    sums += (float16)(own.s3456, own.s789a, own.sbcde, own.sf, next.s012);
    TEST(3, largest_of(sums));
    sums += (float16)(own.s4567, own.hi, next.lo) + (float16)(own.s5678, own.s9abc, own.sdef, next.s0, next.s1234);
    TEST(4, largest_of(sums));
    sums += (float16)(own.s6789, own.sabcd, own.sef, next.s01, next.s2345) +
            (float16)(own.s789a, own.sbcde, own.sf, next.s012, next.s3456);
    TEST(5, largest_of(sums));

    // The same with sums of four rows, of which a cell has four.
    local const float4* quads = (local const float4*)strip.quads + cell;
    float4 wide = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const float4 early = quads[i], late = quads[i + 1];
        wide += early + (float4)(early.yzw, late.x);
        if (i == 1) TEST(8, largest_of_four(wide));
        wide += (float4)(early.zw, late.xy);
        if (i == 0) TEST(6, largest_of_four(wide));
        wide += (float4)(early.w, late.xyz);
        TEST((i == 0 ? 7 : i == 1 ? 9 : i == 2 ? 10 : 11), largest_of_four(wide));
    }
    return found;
}

// A work-group owns the boxcars that start in one strip of one trial. Its window holds the strip, `lookahead` rows
// after it, and as many before it as fit. Groups count as [strip][beam][trial], from `first_strip`. A group's entry of
// `occupied` gets a bit for each region with peaks, and those regions' slots are written to its SLOTS of `found`.
kernel void search_boxcars(VIEW(const float, in), long total_rows, long lines_per_beam, long beams,
                           global const Trial* trials, long trial_count, global const Term* terms, long first_strip,
                           int strip_rows, int lookahead, int least_index, int most_index, float absent,
                           float least_noise, global uint* occupied, global uint* found) {
    local float4 rows[CELLS * CELL_PITCH / 4];
    local float4 quads[CELLS];
    local NoiseScratch scratch;
    local float gains[WIDTHS];
    local uint slots[SLOTS];
    local uint regions;
    const Division place = divide_index(get_group_id(0), trial_count);
    const Division strip_and_beam = divide_index(place.quotient, beams);
    const Trial trial = trials[place.remainder];
    terms += trial.first_term;

    const int end = WINDOW - LONGEST_LOOKAHEAD;
    const long origin = (first_strip + strip_and_beam.quotient + 1) * strip_rows - end;
    long first_valid = trial.first_row, end_valid = total_rows - trial.lost_rows;
    for (int i = 0; i < trial.terms; ++i) {
        first_valid = max(first_valid, in_first - terms[i].delay);
        end_valid = min(end_valid, in_end - terms[i].delay);
    }
    const int first_row = (int)clamp(first_valid - origin, 0L, (long)WINDOW);
    const int end_row = (int)clamp(end_valid - origin, 0L, (long)end + lookahead);
    fill_window(rows, &IN_SERIES(in, strip_and_beam.remainder * lines_per_beam, origin), in_pitch, terms, trial.terms,
                first_row, end_row);

    const Noise noise = measure_noise(rows, &scratch, absent);
    const Excess measured = standardise(rows, quads, &scratch, noise, absent);
    const float4 excess = measured.excess;
    const bool searched = noise.scale > least_noise && end_row - first_row >= LEAST_ROWS;
    FOR_OWN(index, 0, WIDTHS) {
        const float width = widths[index];
        const float step = log2(width) / 2;
        const float2 ends = step < 1 ? excess.xy : step < 2 ? excess.yz : excess.zw;
        const bool fits = searched && end_row - first_row >= LEAST_BOXCARS * width;
        const float own = ends.x * powr(ends.y / ends.x, step - fmin(floor(step), 2.0f));
        gains[index] =
            fits ? rsqrt(width) / (index < NARROW && measured.local_excess > 0 ? measured.local_excess : own) : 0;
    }
    FOR_OWN(slot, 0, SLOTS) slots[slot] = 0;
    if (get_local_id(0) == 0) regions = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const Strip strip = {
        (local const float*)rows, (local const float*)quads, gains, end - strip_rows, end, least_index, most_index,
        trial.threshold,          measured.local_excess > 0};
    FOR_OWN(cell, strip.first / CELL, end / CELL) {
        const uint above = widths_above(strip, cell);
        for (int index = least_index; index <= most_index && above >> index != 0; ++index) {
            if (above >> index & 1) enter_peaks(strip, cell, index, slots, &regions);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) occupied[get_group_id(0)] = regions;
    if (regions == 0) return;
    FOR_OWN(slot, 0, SLOTS) {
        if (regions >> slot / REGION_SLOTS & 1) found[get_group_id(0) * SLOTS + slot] = slots[slot];
    }
}

int lowest_bit(uint bits) {
    return popcount(~bits & (bits - 1));
}

// Whether another trial, with the slots `found` in the regions `occupied`, has a stronger peak of about the same width
// that overlaps this one. `start` is where this one's pulse would begin in that trial.
bool has_stronger_twin(uint occupied, global const uint* found, uint key, int start) {
    const int width = widths[key & 15];
    for (int region = max(start - 2 * width, 0) / REGION; region <= min((start + width) / REGION, REGIONS - 1);
         ++region) {
        for (int slot = region * REGION_SLOTS; slot < (region + 1) * REGION_SLOTS && occupied >> region & 1; ++slot) {
            const uint other = found[slot];
            if (other >> 10 <= key >> 10) continue;
            const int other_start = start_in(slot, other), other_width = widths[other & 15];
            const bool alike = other_width <= 2 * width && width <= 2 * other_width;
            if (alike && other_start <= start + width && start <= other_start + other_width) return true;
        }
    }
    return false;
}

// Whether a peak is also one in DM. A wide boxcar changes slowly with the DM, so it is compared with trials further
// off. The arrays are those of one beam in one strip.
bool is_peak_in_dm(global const Trial* trials, long trial_count, global const uint* occupied, global const uint* found,
                   long trial, int slot) {
    const uint key = found[trial * SLOTS + slot];
    for (int distance = 1; key != 0 && distance <= max(widths[key & 15] / 2, 2); distance *= 2) {
        for (long other = trial - distance; other <= trial + distance; other += 2 * distance) {
            if (other < 0 || other >= trial_count || trials[other].band != trials[trial].band) continue;
            const int start = start_in(slot, key) + trials[trial].centre_delay - trials[other].centre_delay;
            if (has_stronger_twin(occupied[other], found + other * SLOTS, key, start)) return false;
        }
    }
    return key != 0;
}

// A work-group owns TILE_TRIALS trials of one beam in one strip. It keeps those of their peaks that are also peaks in
// DM, and of them the TILE_PEAKS strongest, so that a storm crowds out nothing at other DMs, times or beams. `counts`
// gets how many it kept and how many it dropped. A row of `peaks` is [peak][beam][tile], so that the host need read
// only as far as the fullest tile has filled it. A peak is its key, and then its trial within the tile and its first
// row.
kernel void gather_peaks(VIEW(uint, counts), VIEW(uint, peaks), long beams, global const Trial* trials,
                         long trial_count, long first_strip, global const uint* occupied, global const uint* found) {
    // For each trial and region, a bit for each slot that is kept.
    local ushort survivors[TILE_TRIALS * REGIONS];
    const long tiles = (trial_count + TILE_TRIALS - 1) / TILE_TRIALS;
    const Division place = divide_index(get_group_id(0), tiles);
    const Division strip = divide_index(get_group_id(0), beams * tiles);
    occupied += place.quotient * trial_count;
    found += place.quotient * trial_count * SLOTS;
    const long first_trial = place.remainder * TILE_TRIALS;
    const int tile_trials = min(trial_count - first_trial, (long)TILE_TRIALS);

    // Neighbouring work-items take the same region of neighbouring trials, which a pulse tends to fill alike.
    FOR_OWN(index, 0, TILE_TRIALS * REGIONS) {
        const int trial = index % TILE_TRIALS, region = index / TILE_TRIALS;
        if (trial >= tile_trials || (occupied[first_trial + trial] >> region & 1) == 0) continue;
        uint kept = 0;
        for (int i = 0; i < REGION_SLOTS; ++i)
            kept |= (uint)is_peak_in_dm(trials, trial_count, occupied, found, first_trial + trial,
                                        region * REGION_SLOTS + i)
                    << i;
        survivors[index] = kept;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) != 0) return;

    global uint* own = &IN_FRAMES(peaks, first_strip + strip.quotient, 2 * strip.remainder);
    const long step = 2 * beams * tiles;
    uint kept = 0, dropped = 0, weakest = 0;
    for (int trial = 0; trial < tile_trials; ++trial) {
        for (uint regions = occupied[first_trial + trial]; regions != 0; regions &= regions - 1) {
            const int region = lowest_bit(regions);
            for (uint slots = survivors[region * TILE_TRIALS + trial]; slots != 0; slots &= slots - 1) {
                const int slot = region * REGION_SLOTS + lowest_bit(slots);
                const uint key = found[(first_trial + trial) * SLOTS + slot];
                dropped += kept == TILE_PEAKS;
                if (kept == TILE_PEAKS && key <= own[step * weakest]) continue;
                const uint entry = kept < TILE_PEAKS ? kept++ : weakest;
                own[step * entry] = key;
                own[step * entry + 1] = trial * LONGEST_STRIP + start_in(slot, key);
                for (uint i = 0; i < kept && kept == TILE_PEAKS; ++i)
                    weakest = own[step * i] < own[step * weakest] ? i : weakest;
            }
        }
    }
    IN_FRAMES(counts, first_strip + strip.quotient, 2 * strip.remainder) = kept;
    IN_FRAMES(counts, first_strip + strip.quotient, 2 * strip.remainder + 1) = dropped;
}
