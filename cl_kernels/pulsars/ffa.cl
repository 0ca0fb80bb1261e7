// The fast folding algorithm, on coarse bins; src/stages/pulsars/ffa_plan.cpp has the plan.
//
// A block of n rows has n profiles. In profile d the pulse moves by `(2 d + 1) / n - 1` bins from row to row. A pass
// joins R blocks into one: its profile R d + e is the sum over the blocks j of their profiles d, each read
// `j (2 d - n) + j (2 e + 1) / R` bins later. A work-group owns one d, so it reads R profiles and makes R.
//
// What is folded is the running sum of the series. Folding is linear, so the profiles are running sums too, and a
// boxcar is the difference of two values. A profile has `bins + 1` of them, and goes on from turn to turn by its last
// less its first.
//
// A word holds two series as integers, `first + 65536 second`. Words may wrap around, since only a boxcar has to fit
// in 16 bits.

#include "ffa_cells.cl"

typedef struct {
    int bins;
    int rows;
    int passes;
    int widths;
    int whole_turns;
    float part_turn;
    int radices[MOST_PASSES];
    int block_rows[MOST_PASSES];
    float noises[WIDTHS];
} FfaJob;
STATIC_ASSERT(sizeof(FfaJob) == JOB_BYTES, job_matches_the_host);

// Boxcar w is `widths[w]` bins wide.
constant int widths[WIDTHS] = {WIDTH_LIST};

// A wide boxcar is hardly changed by a drift of half its width, so it is tried on only some of the profiles.
#define IS_TRIED(w, e) ((w) < 2 || ((w) < 3 ? (e) % 2 == 0 : (w) < 4 ? (e) % 4 == 1 : (e) % 8 == 1))
#define LAG(j, e, radix) ((2 * (j) * (2 * (e) + 1) + (radix)) / (2 * (radix)))
#define SIGN_BITS 0x80008000u

// What one work-group does.
typedef struct {
    global const FfaJob* job;
    // Which of the launch's pairs of series.
    uint pair;
    int bins;
    int radix;
    // The rows of a block before this pass.
    int block_rows;
    int block;
    int drift;
    // From one profile to the next in local memory.
    int pitch;
} Task;

// Work-groups are [pair and job][group]. A job with fewer groups than the launch allows has some with nothing to do.
bool find_task(Task* task, global const FfaJob* jobs, uint job_count, int pass) {
    task->pair = (uint)get_group_id(1) / job_count;
    task->job = jobs + (uint)get_group_id(1) % job_count;
    task->bins = task->job->bins;
    task->radix = task->job->radices[pass];
    task->block_rows = task->job->block_rows[pass];
    task->block = (uint)get_group_id(0) / task->block_rows;
    task->drift = (uint)get_group_id(0) % task->block_rows;
    task->pitch = task->bins + 2 * task->radix + PAD;
    return task->block * task->radix * task->block_rows < task->job->rows;
}

int global_pitch(int bins) {
    return (bins + 8) & ~7;
}

// Where the search puts what passes `threshold`: the cells of each series of the pair.
typedef struct {
    float threshold;
    global uint* cells;
    global const int* lines;
    long cell_count;
} Finds;

// Added to a boxcar, this sets the sign bit of each half that may pass the threshold.
uint bias_of(Task task, int w, float threshold) {
    return (0x8000u - (uint)(threshold * task.job->noises[w])) * 0x10001u;
}

// Enters each half of a boxcar that passes the threshold in its cell. It starts at bin `i` of profile `e`.
void report(Task task, int e, int w, int i, uint sums, Finds finds) {
    for (int lane = 0; lane < 2; ++lane) {
        const float snr = as_short((ushort)(lane == 0 ? sums : (sums + 0x8000u) >> 16)) / task.job->noises[w];
        if (snr <= finds.threshold) continue;
        const float per_row = (2 * (task.drift * task.radix + e) + 1.0f) / (task.block_rows * task.radix) - 1;
        const float turns = task.job->part_turn - (task.job->whole_turns + task.job->part_turn) * per_row / task.bins;
        const int steps = convert_int_rte(turns * (CELLS_PER_BIN << PLACE_BITS));
        const long place = ((long)task.job->whole_turns * CELLS_PER_BIN << PLACE_BITS) + steps;
        const CoarseBoxcar boxcar = {(float)widths[w] / task.bins, (i + 0.5f * widths[w]) / task.bins,
                                     place % (1 << PLACE_BITS)};
        atomic_max(finds.cells + finds.lines[lane] * finds.cell_count + (place >> PLACE_BITS), pack_cell(snr, boxcar));
    }
}

#if ON_CPU
#include "ffa_cpu.cl"
#else
#include "ffa_gpu.cl"
#endif

// Fills `rows` with the task's profiles, each turned by `j (2 d - n)` and continued for the lags. The first pass reads
// `from` as the series, and the others as the profiles of the pass before.
void load_rows(Task task, int pass, global const uint* from, local uint* rows) {
    const int first_row = task.block * task.radix * task.block_rows;
    const int pitch = pass == 0 ? task.bins : global_pitch(task.bins);
    const uint step = (2 * task.drift + task.bins - (uint)task.block_rows % task.bins) % task.bins;
    for (int j = get_local_id(0) / ROW_ITEMS; j < task.radix; j += GROUP / ROW_ITEMS) {
        const int row = first_row + j * task.block_rows;
        if (row < task.job->rows) {
            load_row(task, from + (long)(row + task.drift) * pitch, j * step % task.bins, rows + j * task.pitch);
        } else {
            for (int i = get_local_id(0) % ROW_ITEMS; i < task.pitch; i += ROW_ITEMS) rows[j * task.pitch + i] = 0;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Takes every `factor`th value of the running sums, which makes those of coarser series, and puts each two of `lines`
// into words. Where there is no second, it is negative.
kernel void ffa_pack(global const float* sums, long offset, long pitch, global const int* lines, long factor,
                     float scale, long length, long total, global uint* packed) {
    if (get_global_id(0) >= total) return;
    const Division place = divide_index(get_global_id(0), length);
    lines += 2 * place.quotient;
    sums += offset + place.remainder * factor;
    const uint second = lines[1] < 0 ? 0 : convert_int_sat_rte(scale * sums[lines[1] * pitch]);
    packed[get_global_id(0)] = convert_int_sat_rte(scale * sums[lines[0] * pitch]) + (second << 16);
}

// Any pass but the last. `from` has `from_pitch` words for each pair in the first pass, and later for each transform.
// `to` has `to_pitch` for each transform.
kernel void ffa_join(global const FfaJob* jobs, long first_job, uint job_count, int pass, global const uint* from,
                     long from_offset, long from_pitch, local uint* rows, global uint* to, long to_pitch) {
    Task task;
    if (!find_task(&task, jobs + first_job, job_count, pass)) return;
    load_rows(task, pass, from + from_offset + (pass == 0 ? task.pair : get_group_id(1)) * from_pitch, rows);
    const long first_row = get_group_id(0) * task.radix;
    join_rows(task, rows, to + get_group_id(1) * to_pitch + first_row * global_pitch(task.bins));
}

// The last pass, whose profiles are searched and never stored. `lines` says which of the series in `cells` each is.
kernel void ffa_search(global const FfaJob* jobs, long first_job, uint job_count, int pass, global const uint* from,
                       long from_offset, long from_pitch, local uint* rows, global const int* lines, long first_line,
                       float threshold, global uint* cells, long cell_count) {
    local uint biases[WIDTHS];
    Task task;
    if (!find_task(&task, jobs + first_job, job_count, pass)) return;
    for (int w = get_local_id(0); w < WIDTHS; w += GROUP) biases[w] = bias_of(task, w, threshold);
    load_rows(task, pass, from + from_offset + (pass == 0 ? task.pair : get_group_id(1)) * from_pitch, rows);
    const Finds finds = {threshold, cells, lines + first_line + 2 * task.pair, cell_count};
    search_rows(task, rows, biases, finds);
}
