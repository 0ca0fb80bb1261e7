// Epoch folding: the channels are folded at many periods, into sums and counts for each sub-band and phase bin. Missing
// samples are skipped. A cell is a float2 of a sum and its count.
//
// Within a run of rows phase grows evenly; the host gives each run's phase in fixed point, so no error builds up over a
// recording. A work-item gathers the rows whose centres fall in its bin, turn by turn, which needs no atomics and fixes
// the order of every sum.

typedef struct {
    ulong phase;      // Of the run's first row at the highest frequency, in 2^-64 turns.
    ulong rate;       // 2^-64 turns in each unit of a sub-band's delay.
    ulong bin_width;  // In 2^-32 rows.
    int origin;       // The place of the run's first row in the series.
    int first;        // The rows to fold, counted from there.
    int end;
    int unused;
} PhaseRun;
STATIC_ASSERT(sizeof(PhaseRun) == RUN_BYTES, run_matches_the_host);

// One target.
typedef struct {
    long first_cell;  // Of its profiles among the totals.
    int series;       // Which group's sub-bands it folds.
    int bins;
    int first_run;
    int runs;
} FoldTask;
STATIC_ASSERT(sizeof(FoldTask) == TASK_BYTES, task_matches_the_host);

// Element `index` of `input`, which holds cells if `counted` is set, and else samples.
__attribute__((always_inline)) float2 cell_at(global const float* input, long index, int counted) {
    if (counted) return ((global const float2*)input)[index];
    const float value = input[index];
    return (float2)(value == value ? value : 0, value == value ? 1.0f : 0);
}

// Sums the `rows` of each series in pairs. Work-groups are [series][strip].
kernel void fold_pairs(global const float* input, long offset, long pitch, int counted, long rows, long strips,
                       global float2* sums) {
    const Division place = divide_index(get_group_id(0), strips);
    const long pairs = (rows + 1) / 2;
    const long first = place.remainder * STRIP;
    const long start = offset + place.quotient * pitch + 2 * first;
    const int whole = min(rows / 2 - first, (long)STRIP);
    sums += place.quotient * pairs + first;
    for (int i = get_local_id(0); i < whole; i += LANES) {
        sums[i] = cell_at(input, start + 2 * i, counted) + cell_at(input, start + 2 * i + 1, counted);
    }
    if (get_local_id(0) == 0 && whole < min(pairs - first, (long)STRIP))
        sums[whole] = cell_at(input, start + 2 * whole, counted);
}

// Makes cells of `rows` of the `samples`, whose series are [beam][pol][channel]. A sample is left out where `masks`,
// which has one series for each beam and channel, is missing. Work-groups are [series][strip].
kernel void fold_unmasked(global const float* samples, long offset, long pitch, global const float* masks,
                          long mask_offset, long mask_pitch, long channels, long pols, long rows, long strips,
                          global float2* cells) {
    const Division place = divide_index(get_group_id(0), strips);
    const Division line = divide_index(place.quotient, channels);
    masks += mask_offset + (divide_index(line.quotient, pols).quotient * channels + line.remainder) * mask_pitch;
    samples += offset + place.quotient * pitch;
    cells += place.quotient * rows;
    const long end = min((place.remainder + 1) * STRIP, rows);
    for (long t = place.remainder * STRIP + get_local_id(0); t < end; t += LANES) {
        const float value = samples[t];
        const bool valid = fabs(value) <= FLT_MAX && masks[t] == masks[t];
        cells[t] = (float2)(valid ? value : 0, valid ? 1.0f : 0);
    }
}

// The rows of a strip that one work-item sums.
#define OWN_ROWS (STRIP / LANES)

// Adds row `row + t` of a channel to sum t of a strip, where the channel has that among its `rows`.
__attribute__((always_inline)) void add_channel(float2* sums, global const float* input, long channel, long row,
                                                long rows, int counted) {
#if ON_CPU
    const int end = clamp(rows - row, 0L, (long)STRIP);
    for (int t = clamp(-row, 0L, (long)STRIP); t < end; ++t) sums[t] += cell_at(input, channel + row + t, counted);
#else
    row += get_local_id(0);
#pragma unroll
    for (int j = 0; j < OWN_ROWS; ++j) {
        const bool inside = (uint)row + j * LANES < (uint)rows;
        if (counted) {
            sums[j] += inside ? ((global const float2*)input + channel + row)[j * LANES] : (float2)0;
        } else {
            const float value = inside ? (input + channel + row)[j * LANES] : NAN;
            if (value == value) sums[j] += (float2)(value, 1);
        }
    }
#endif
}

// Sums the channels of each sub-band along their lags, into `series`, which is [group][sub-band][row]. Its row t takes
// row `first_row + t + lag` of each channel, where the input has that among its `rows`. `channels` lists the channels
// of each sub-band in turn. `groups` has, for each, its beam and then the lags of those channels.
//
// Neighbouring groups read nearly the same samples. So a work-group takes a bundle of them, which share its cache, and
// work-groups are [sub-band][strip][bundle].
kernel void fold_subbands(global const float* input, long offset, long pitch, int counted, long rows, long first_row,
                          int strips, int group_count, global const int* subband_starts, int subbands,
                          global const int* channels, global const int* groups, long first_group,
                          global float2* series) {
    const uint bundles = (group_count + BUNDLE - 1) / BUNDLE;
    const int group = (uint)get_group_id(0) % bundles * BUNDLE;
    const uint strip = (uint)get_group_id(0) / bundles % strips;
    const uint subband = (uint)get_group_id(0) / bundles / strips;
    const long channel_count = subband_starts[subbands];
    first_row += strip * STRIP;
    global const int* lags[BUNDLE];
    long beam_starts[BUNDLE];
    float2 sums[BUNDLE][OWN_ROWS];
#pragma unroll
    for (int k = 0; k < BUNDLE; ++k) {
        // A bundle that is not full repeats its last group, so that the loop below has no branches.
        lags[k] = groups + first_group + min(group + k, group_count - 1) * (channel_count + 1) + 1;
        beam_starts[k] = offset + lags[k][-1] * channel_count * pitch;
        for (int j = 0; j < OWN_ROWS; ++j) sums[k][j] = 0;
    }
#define ADD_CHANNELS(are_counted)                                                                             \
    for (int i = subband_starts[subband]; i < subband_starts[subband + 1]; ++i) {                             \
        _Pragma("unroll") for (int k = 0; k < BUNDLE; ++k) add_channel(                                       \
            sums[k], input, beam_starts[k] + channels[i] * pitch, first_row + lags[k][i], rows, are_counted); \
    }
    if (counted) {
        ADD_CHANNELS(true)
    } else {
        ADD_CHANNELS(false)
    }
#pragma unroll
    for (int k = 0; k < BUNDLE; ++k) {
        if (group + k >= group_count) break;
        global float2* own = series + ((long)((group + k) * subbands + subband) * strips + strip) * STRIP;
        for (int j = 0; j < OWN_ROWS; ++j) own[j * LANES + get_local_id(0)] = sums[k][j];
    }
}

// The first row at or after a position in 2^-32 rows.
int row_from(long position) {
    return (int)((position + 0xFFFFFFFFL) >> 32);
}

// The position at which the turn begins that holds the run's first row to fold.
long first_turn(PhaseRun run, long period, long delay) {
    const long start = -(long)mul_hi(run.phase - (ulong)delay * run.rate, (ulong)period);
    return start + (upsample(run.first, 0u) - start) / period * period;
}

// Adds to the profiles in `totals`. Work-groups are [sub-band][task]. `delays` is [task][sub-band].
kernel void fold_phases(global const float2* series, long pitch, int task_count, int subbands,
                        global const FoldTask* tasks, global const PhaseRun* runs, global const long* delays,
                        long first_delay, global float2* totals) {
    const uint index = (uint)get_group_id(0) % task_count;
    const uint subband = (uint)get_group_id(0) / task_count;
    const FoldTask task = tasks[index];
    const long delay = delays[first_delay + index * subbands + subband];
    series += (task.series * subbands + subband) * pitch;
    totals += task.first_cell + subband * task.bins;
#if ON_CPU
    // A CPU is quicker going through the rows in order. Its bins have exactly the edges that a GPU's have.
    for (int r = task.first_run; r < task.first_run + task.runs; ++r) {
        const PhaseRun run = runs[r];
        const long width = run.bin_width;
        const long position = upsample(run.first, 0u) - first_turn(run, width * task.bins, delay);
        const int bins_in_row = (1L << 32) / width;
        const long rest_of_row = (1L << 32) % width;
        int bin = position / width;
        long within = position % width;
        for (int t = run.origin + run.first; t < run.origin + run.end; ++t) {
            totals[bin] += series[t];
            within += rest_of_row;
            bin += bins_in_row + (within >= width);
            within -= within >= width ? width : 0;
            bin -= bin >= task.bins ? task.bins : 0;
        }
    }
#else
    // Where the bins are few, several work-items share each, and take its turns in rotation.
    local float2 partial[LANES];
    const int width = min(task.bins, LANES);
    const int shares = LANES / width;
    const int share = get_local_id(0) / width;
    for (int first_bin = 0; first_bin < task.bins; first_bin += width) {
        const int bin = first_bin + get_local_id(0) % width;
        float2 total = 0;
        for (int r = task.first_run; r < task.first_run + task.runs && share < shares && bin < task.bins; ++r) {
            const PhaseRun run = runs[r];
            const long period = run.bin_width * task.bins;
            global const float2* own = series + run.origin;
            // The turns of a period that is longer than any run are not shared, since its multiples could overflow.
            const bool is_long = period > 1L << 50;
            if (is_long && share > 0) break;
            const long stride = is_long ? period : shares * period;
            long edge = first_turn(run, period, delay) + share * period + (long)run.bin_width * bin;
            if (run.bin_width <= 1UL << 32) {
                // A bin of at most one row needs no inner loop, and so has the loads of several turns under way at
                // once.
#pragma unroll 4
                for (; row_from(edge) < run.end; edge += stride) {
                    const int t = row_from(edge);
                    if (t >= run.first && t < row_from(edge + (long)run.bin_width)) total += own[t];
                }
            }
            for (; row_from(edge) < run.end; edge += stride) {
                const int end = min(row_from(edge + (long)run.bin_width), run.end);
                for (int t = max(row_from(edge), run.first); t < end; ++t) total += own[t];
            }
        }
        partial[get_local_id(0)] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (share == 0 && bin < task.bins) {
            for (int other = 1; other < shares; ++other) total += partial[other * width + get_local_id(0)];
            totals[bin] += total;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#endif
}
