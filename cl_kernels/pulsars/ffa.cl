// The fast folding algorithm; src/stages/pulsars/ffa_plan.cpp has the plan.
//
// A block of n rows has n profiles. Profile d is its fold at a period of `bins + (d + 1/2) / n` samples. A pass joins R
// blocks into one: its profile R d + e is the sum over the blocks j of their profiles d, each read
// `j d + j (e + 1/2) / R` bins later. A work-group owns one d, so it reads R profiles and makes R.
//
// What is folded is the running sum of the series, less each row's mean. Folding is linear, so the profiles are running
// sums too, and a boxcar is the difference of two bins.
//
// A cell holds the best boxcar within a CELLS_PER_BIN-th of a Fourier bin, as a word: its S/N, then WIDTH_BITS for its
// width, then PLACE_BITS for its frequency within the cell. The maximum of such words does not depend on their order.

#include "lanes.cl"

typedef struct {
    int bins;
    int rows;
    int passes;
    int widths;
    int whole_turns;
    float part_turn;
    int radices[MOST_PASSES];
    float gains[WIDTHS];
} FfaJob;
STATIC_ASSERT(sizeof(FfaJob) == JOB_BYTES, job_matches_the_host);

// Boxcar w is `widths[w]` bins wide.
constant int widths[WIDTHS] = {WIDTH_LIST};

// A wide boxcar is hardly changed by a drift of a quarter of its width, so it is tried on only some of the profiles.
#define IS_TRIED(w, e) ((w) < 3 || ((w) < 5 ? (e) % 2 == 0 : (w) < 7 ? (e) % 4 == 1 : (e) == 1))
#define LAG(j, e, radix) (((j) * (2 * (e) + 1) + (radix)) / (2 * (radix)))

// What one work-group does.
typedef struct {
    global const FfaJob* job;
    // Which of the launch's series, and which of its transforms.
    uint line;
    uint transform;
    int bins;
    int radix;
    // The rows of a block before this pass.
    int block_rows;
    int block;
    int drift;
} Task;

// Work-groups are [line][job][group]. A job with fewer groups than the launch allows has some with nothing to do.
bool find_task(Task* task, global const FfaJob* jobs, uint job_count, uint groups, int pass) {
    const uint group = (uint)get_group_id(0) % groups;
    task->transform = (uint)get_group_id(0) / groups;
    task->line = task->transform / job_count;
    task->job = jobs + task->transform % job_count;
    task->bins = task->job->bins;
    task->radix = task->job->radices[pass];
    task->block_rows = 1;
    for (int before = 0; before < pass; ++before) task->block_rows *= task->job->radices[before];
    task->block = group / task->block_rows;
    task->drift = group % task->block_rows;
    return task->block * task->radix * task->block_rows < task->job->rows;
}

int global_pitch(int bins) {
    return (bins + 7) & ~7;
}

// Fills `rows` with the task's profiles, turned by `j d`. Each is followed by its own first PAD bins. The first pass
// reads `from` as the running sum, and the others as the profiles of the pass before.
void load_rows(Task task, bool first_pass, global const float* from, local float* rows) {
    const int bins = task.bins;
    const int blocks = (task.job->rows + task.block_rows - 1) / task.block_rows;
    const int present = min(task.radix, blocks - task.block * task.radix);
    const int step = task.drift % bins;
    const int pitch = first_pass ? bins : global_pitch(bins);
    const long stride = (long)task.block_rows * pitch;
    from += task.block * task.radix * stride + (long)task.drift * pitch;
#if ON_CPU
    for (int j = 0; j < task.radix; ++j, from += stride) {
        local float* row = rows + j * (bins + PAD);
        const int turn = j * step % bins;
        if (j >= present) {
            for (int i = 0; i < bins; ++i) row[i] = 0;
        } else if (first_pass) {
            const float start = from[0], mean = (from[bins] - start) / bins;
            for (int i = 0; i < bins; ++i) row[i] = from[i] - start - i * mean;
        } else {
            for (int i = 0; i < bins - turn; ++i) row[i] = from[turn + i];
            for (int i = 0; i < turn; ++i) row[bins - turn + i] = from[i];
        }
        for (int i = 0; i < PAD; ++i) row[bins + i] = row[i];
    }
#else
    float starts[RADIX], means[RADIX];
    const float per_bin = 1.0f / bins;
#pragma unroll
    for (int j = 0; j < RADIX; ++j) {
        const bool has_mean = first_pass && j < present;
        starts[j] = has_mean ? from[j * bins] : 0;
        means[j] = has_mean ? (from[(j + 1) * bins] - starts[j]) * per_bin : 0;
    }
    for (int i = get_local_id(0); i < bins + RADIX; i += GROUP) {
        int bin = i < bins ? i : i - bins;
        float values[RADIX];
#pragma unroll
        for (int j = 0; j < RADIX; ++j) {
            values[j] = j < present ? from[j * stride + bin] - starts[j] - bin * means[j] : 0;
            bin += bin + step < bins ? step : step - bins;
        }
#pragma unroll
        for (int j = 0; j < RADIX; ++j) {
            if (j < task.radix) rows[j * (bins + PAD) + i] = values[j];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// Enters a boxcar of profile `e` in its cell.
void report(Task task, int e, int w, float snr, global uint* cells) {
    const float excess = (task.drift * task.radix + e + 0.5f) / (task.block_rows * task.radix);
    const float turns =
        task.job->part_turn - (task.job->whole_turns + task.job->part_turn) * excess / (task.bins + excess);
    const float in_cells = turns * CELLS_PER_BIN;
    const float whole = floor(in_cells);
    const uint place = min((uint)((in_cells - whole) * (1 << PLACE_BITS)), (1u << PLACE_BITS) - 1);
    const uint score = (uint)fmin(snr * SNR_STEPS, (1 << (32 - WIDTH_BITS - PLACE_BITS)) - 1);
    atomic_max(cells + task.job->whole_turns * CELLS_PER_BIN + (int)whole,
               (score << WIDTH_BITS | w) << PLACE_BITS | place);
}

#if ON_CPU

// Makes profile `e`, and up to 7 bins beyond its end. `to` is a macro's argument, since its address space varies.
#define JOIN(space, to)                                                                                  \
    {                                                                                                    \
        int offsets[RADIX];                                                                              \
        for (int j = 0; j < task.radix; ++j) offsets[j] = j * (task.bins + PAD) + LAG(j, e, task.radix); \
        for (int i = 0; i < task.bins; i += LANES) {                                                     \
            float8 sum = 0;                                                                              \
            _Pragma("unroll") for (int j = 0; j < RADIX; ++j) {                                          \
                if (j < task.radix) sum += *(local const loose_float8*)(rows + offsets[j] + i);          \
            }                                                                                            \
            *(space loose_float8*)(to + i) = sum;                                                        \
        }                                                                                                \
    }

void join_rows(Task task, local const float* rows, global float* to) {
    for (int e = 0; e < task.radix; ++e, to += global_pitch(task.bins)) JOIN(global, to)
}

void search_rows(Task task, local float* rows, float threshold, global uint* cells) {
    float profile[2 * MOST_BINS];
    for (int e = 0; e < task.radix; ++e) {
        JOIN(private, profile)
        const int reach = widths[e == 1 ? task.job->widths - 1 : 6] + LANES;
        for (int i = 0; i < reach; ++i) profile[task.bins + i] = profile[i];
        for (int w = 0; w < task.job->widths; ++w) {
            if (!IS_TRIED(w, e)) continue;
            const float* later = profile + widths[w];
            float8 most = 0;
            for (int i = 0; i < task.bins; i += LANES) {
                const float8 sums = *(const loose_float8*)(later + i) - *(const loose_float8*)(profile + i);
                most = sums > most ? sums : most;
            }
            const float4 four = max(most.lo, most.hi);
            const float snr = max(max(four.x, four.y), max(four.z, four.w)) * task.job->gains[w];
            if (snr > threshold) report(task, e, w, snr, cells);
        }
    }
}

#else

// With a constant radix the lags are constants, and the compiler loads each bin only once.
#define JOIN_CASE(radix)                                                                                   \
    case radix:                                                                                            \
        _Pragma("unroll") for (int e = 0; e < radix; ++e) {                                                \
            sums[e] = at[0];                                                                               \
            _Pragma("unroll") for (int j = 1; j < radix; ++j) sums[e] += at[j * pitch + LAG(j, e, radix)]; \
        }                                                                                                  \
        break;

// One bin of each of the task's new profiles.
__attribute__((always_inline)) void join_bin(int radix, local const float* at, int pitch, float* sums) {
    switch (radix) { JOIN_CASE(2) JOIN_CASE(3) JOIN_CASE(4) JOIN_CASE(5) JOIN_CASE(6) JOIN_CASE(7) JOIN_CASE(8) }
}
STATIC_ASSERT(RADIX == 8, every_radix_has_a_case);

void join_rows(Task task, local const float* rows, global float* to) {
    for (int i = get_local_id(0); i < task.bins; i += GROUP) {
        float sums[RADIX];
        join_bin(task.radix, rows + i, task.bins + PAD, sums);
#pragma unroll
        for (int e = 0; e < RADIX; ++e) {
            if (e < task.radix) to[e * global_pitch(task.bins) + i] = sums[e];
        }
    }
}

// The best S/N of the boxcars that start at bin `i` of any profile.
float best_at(Task task, local const float* rows, int i, const float* gains) {
    const int pitch = task.bins + PAD;
    float starts[RADIX];
#pragma unroll
    for (int e = 0; e < RADIX; ++e) starts[e] = e < task.radix ? rows[e * pitch + i] : 0;
    float best = 0;
#pragma unroll
    for (int w = 0; w < WIDTHS; ++w) {
        if (gains[w] == 0) continue;
        const int end = i + widths[w] - (i + widths[w] < task.bins ? 0 : task.bins);
        float most = 0;
#pragma unroll
        for (int e = 0; e < RADIX; ++e) {
            if (IS_TRIED(w, e) && e < task.radix) most = fmax(most, rows[e * pitch + end] - starts[e]);
        }
        best = fmax(best, most * gains[w]);
    }
    return best;
}

void search_rows(Task task, local float* rows, float threshold, global uint* cells) {
    const int pitch = task.bins + PAD;
    // A new bin needs only old ones at and after its own place, so the profiles can be replaced from their start.
    for (int first = 0; first < task.bins; first += GROUP) {
        const int i = first + get_local_id(0);
        float sums[RADIX];
        if (i < task.bins) join_bin(task.radix, rows + i, pitch, sums);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int e = 0; e < RADIX; ++e) {
            if (e < task.radix && i < task.bins) rows[e * pitch + i] = sums[e];
        }
    }
    float gains[WIDTHS];
#pragma unroll
    for (int w = 0; w < WIDTHS; ++w) gains[w] = task.job->gains[w];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = get_local_id(0); i < task.bins; i += GROUP) {
        if (best_at(task, rows, i, gains) <= threshold) continue;
        // This is rare, so only now is it worked out which boxcars passed.
        for (int e = 0; e < task.radix; ++e) {
            float best = threshold;
            int best_w = -1;
            for (int w = 0; w < task.job->widths; ++w) {
                const int end = i + widths[w] - (i + widths[w] < task.bins ? 0 : task.bins);
                const float snr = (rows[e * pitch + end] - rows[e * pitch + i]) * task.job->gains[w];
                if (!IS_TRIED(w, e) || snr <= best) continue;
                best = snr;
                best_w = w;
            }
            if (best_w >= 0) report(task, e, best_w, best, cells);
        }
    }
}

#endif

// Takes every `factor`th value of the running sums of the series `lines`, which makes those of their coarser series.
kernel void ffa_thin(global const float* sums, long offset, long pitch, global const int* lines, long factor,
                     long length, long total, global float* thinned) {
    if (get_global_id(0) >= total) return;
    const Division place = divide_index(get_global_id(0), length);
    thinned[get_global_id(0)] = sums[offset + lines[place.quotient] * pitch + place.remainder * factor];
}

// Any pass but the last. `from` has `from_pitch` values for each series in the first pass, and later for each
// transform. `to` has `to_pitch` for each transform.
kernel void ffa_join(global const FfaJob* jobs, long first_job, uint job_count, uint groups, int pass,
                     global const float* from, long from_offset, long from_pitch, local float* rows, global float* to,
                     long to_pitch) {
    Task task;
    if (!find_task(&task, jobs + first_job, job_count, groups, pass)) return;
    load_rows(task, pass == 0, from + from_offset + (pass == 0 ? task.line : task.transform) * from_pitch, rows);
    const long first_row = ((long)task.block * task.block_rows + task.drift) * task.radix;
    join_rows(task, rows, to + task.transform * to_pitch + first_row * global_pitch(task.bins));
}

// The last pass, whose profiles are searched and never stored. `lines` says which of the series in `cells` each is.
kernel void ffa_search(global const FfaJob* jobs, long first_job, uint job_count, uint groups, int pass,
                       global const float* from, long from_offset, long from_pitch, local float* rows,
                       global const int* lines, long first_line, float threshold, global uint* cells, long cell_count) {
    Task task;
    if (!find_task(&task, jobs + first_job, job_count, groups, pass)) return;
    load_rows(task, pass == 0, from + from_offset + (pass == 0 ? task.line : task.transform) * from_pitch, rows);
    search_rows(task, rows, threshold, cells + lines[first_line + task.line] * cell_count);
}
