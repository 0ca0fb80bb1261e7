// The window of one series that a work-group of boxcar_search.cl holds in local memory. It has WINDOW rows, in cells of
// 16. A work-item takes a whole cell as one vector, which is a few registers on a CPU and sixteen on a GPU.

#include "views.cl"

#define GROUP (ON_CPU ? 1 : GPU_GROUP)
#define CELL 16
#define CELLS (WINDOW / CELL)
// The spare rows after each cell put the vectors of neighbouring work-items in different banks of a GPU's memory.
#define CELL_PITCH (ON_CPU ? CELL : CELL + 4)
#define FOR_OWN(index, first, end) for (int index = (first) + get_local_id(0); index < (end); index += GROUP)

// BoxcarTrial and BoxcarTerm of src/stages/bursts/boxcar_search.cpp.
typedef struct {
    int first_term;
    int terms;
    int first_row;
    int lost_rows;
    int band;
    int centre_delay;
    float threshold;
} Trial;
STATIC_ASSERT(sizeof(Trial) == TRIAL_BYTES, trial_matches_the_host);

typedef struct {
    int line;
    int delay;
} Term;
STATIC_ASSERT(sizeof(Term) == TERM_BYTES, term_matches_the_host);

float16 load_cell(local const float4* rows, int cell) {
    local const float4* own = rows + cell * (CELL_PITCH / 4);
    return (float16)(own[0], own[1], own[2], own[3]);
}

void store_cell(local float4* rows, int cell, float16 values) {
    local float4* own = rows + cell * (CELL_PITCH / 4);
    own[0] = values.lo.lo;
    own[1] = values.lo.hi;
    own[2] = values.hi.lo;
    own[3] = values.hi.hi;
}

int place_of_row(uint row) {
    return row / CELL * CELL_PITCH + row % CELL;
}

// The sums of each four rows.
float4 quads_of(float16 values) {
    const float8 pairs = values.even + values.odd;
    return pairs.even + pairs.odd;
}

float sum_of(float4 values) {
    return (values.x + values.y) + (values.z + values.w);
}

// Fills the window with the sum of the trial's terms. `in` points to the window's row 0 in the beam's first line. The
// rows before `first` and from `end` on become NaN.
void fill_window(local float4* rows, global const float* in, long pitch, global const Term* terms, int term_count,
                 int first, int end) {
#if ON_CPU
    for (int cell = 0; cell < CELLS; ++cell) {
        const int row = cell * CELL;
        if (row >= first && row + CELL <= end) {
            float16 sum = 0;
            for (int i = 0; i < term_count; ++i) sum += vload16(cell, in + terms[i].line * pitch + terms[i].delay);
            store_cell(rows, cell, sum);
            continue;
        }
        store_cell(rows, cell, NAN);
        for (int own = max(row, first); own < min(row + CELL, end); ++own) {
            float sum = 0;
            for (int i = 0; i < term_count; ++i) sum += in[terms[i].line * pitch + terms[i].delay + own];
            ((local float*)rows)[own] = sum;
        }
    }
#else
#define TURNS ((WINDOW + GROUP - 1) / GROUP)
    const int self = get_local_id(0);
    float sums[TURNS];
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) sums[turn] = 0;
    for (int i = 0; i < term_count; ++i) {
        global const float* series = in + terms[i].line * pitch + terms[i].delay + self;
#pragma unroll
        for (int turn = 0; turn < TURNS; ++turn) {
            const int row = self + turn * GROUP;
            sums[turn] += row >= first && row < end ? series[turn * GROUP] : NAN;
        }
    }
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) {
        if (self + turn * GROUP < WINDOW) ((local float*)rows)[place_of_row(self + turn * GROUP)] = sums[turn];
    }
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
}
