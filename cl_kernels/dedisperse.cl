// Sums of delayed series, which make both direct and sub-band dedispersion; see src/stages/bursts/delay_sums.h.
// A work-item keeps BATCH sums of LANES rows in registers. The sums read nearly the same samples, so the cache serves
// most reads.

#include "views.cl"

#define BATCH 8
#define TILE_ROWS 512

// A CPU wants its lanes side by side, and a GPU wants neighbouring work-items side by side.
#if ON_CPU
#define LANES 8
#define LANE_STEP 1
#define ITEM_STEP LANES
typedef float8 Lanes;
#define LOAD_LANES(p) vload8(0, p)
#define STORE_LANES(values, p) vstore8(values, 0, p)
#define PRIVATE_LANES(p) vload8(0, p)
#else
#define LANES 4
#define LANE_STEP (TILE_ROWS / LANES)
#define ITEM_STEP 1
typedef float4 Lanes;
#define LOAD_LANES(p) (Lanes)((p)[0], (p)[LANE_STEP], (p)[2 * LANE_STEP], (p)[3 * LANE_STEP])
#define STORE_LANES(values, p) vstore4(values, 0, p)
#define PRIVATE_LANES(p) vload4(0, p)
#endif

typedef struct {
    int first_term;
    int terms;
    int first_output;
    int output_step;
    int outputs;
    int longest_delay;
} Job;

Lanes finite_or_zero(Lanes values) {
    return fabs(values) <= FLT_MAX ? values : 0.0f;
}

// Rows from `rows_left` on read as zero.
Lanes load_near_end(global const float* series, long delay, long rows_left) {
    float values[LANES];
#pragma unroll
    for (int lane = 0; lane < LANES; ++lane) {
        const long row = delay + lane * LANE_STEP;
        values[lane] = row < rows_left ? series[row] : 0;
    }
    return PRIVATE_LANES(values);
}

// `in` and `out` have `in_series` and `out_series` series for each line. Missing samples count as zero.
kernel void sum_delayed(VIEW(const float, in), VIEW(float, out), global const Job* jobs, long job_count,
                        global const int* sources, global const int8* delays, long in_series, long out_series,
                        float gain, global uint* overflow, long overflow_slot) {
    // Jobs vary fastest, so that groups which run together read the same rows.
    const Division tile = divide_index(get_group_id(0), job_count);
    const Division line = divide_index(tile.quotient, (out_end - out_first + TILE_ROWS - 1) / TILE_ROWS);
    const Job job = jobs[tile.remainder];
    const long row = out_first + line.remainder * TILE_ROWS + get_local_id(0) * ITEM_STEP;
    if (row >= out_end) return;

    Lanes sums[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; ++i) sums[i] = 0;
    global const float* start = &IN_SERIES(in, line.quotient * in_series, row);
    const int end_term = job.first_term + job.terms;
    if (row + (LANES - 1) * LANE_STEP + job.longest_delay < in_end) {
        for (int term = job.first_term; term < end_term; ++term) {
            global const float* series = start + sources[term] * in_pitch;
            const int8 own = delays[term];
            const int delay[BATCH] = {own.s0, own.s1, own.s2, own.s3, own.s4, own.s5, own.s6, own.s7};
#pragma unroll
            for (int i = 0; i < BATCH; ++i) sums[i] += finite_or_zero(LOAD_LANES(series + delay[i]));
        }
    } else {
        for (int term = job.first_term; term < end_term; ++term) {
            global const float* series = start + sources[term] * in_pitch;
            global const int* delay = (global const int*)(delays + term);
#pragma unroll
            for (int i = 0; i < BATCH; ++i) sums[i] += finite_or_zero(load_near_end(series, delay[i], in_end - row));
        }
    }

#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
        if (i >= job.outputs) continue;
        if (!all(fabs(sums[i]) <= FLT_MAX)) report_overflow(overflow, overflow_slot);
        float values[LANES];
        STORE_LANES(sums[i] * gain, values);
        global float* target = &IN_SERIES(out, line.quotient * out_series + job.first_output + i * job.output_step, row);
#pragma unroll
        for (int lane = 0; lane < LANES; ++lane) {
            if (row + lane * LANE_STEP < out_end) target[lane * LANE_STEP] = values[lane];
        }
    }
}
