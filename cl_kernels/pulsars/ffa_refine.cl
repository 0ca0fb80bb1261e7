// Folds the series again around each coarse boxcar, at its own sampling and with no rounding from pass to pass.
//
// A window of up to EDGES edges follows the boxcar from turn to turn. It is summed in SUBINTS parts of the time, which
// are then shifted against each other for DRIFTS periods. Every pair of edges makes a boxcar. The samples in it are
// counted as they are summed, so a window that the ends of the series cut short still has the right noise.

#include "ffa_cells.cl"

#define EDGES 32
#define SUBINTS 8
#define DRIFTS 7
// Positions in a series are whole numbers with so many bits after the point.
#define POINT_BITS 24
#define EACH_OF(i, count) for (int i = get_local_id(0); i < (count); i += GROUP)

typedef struct {
    int line;
    int cell;
    // Its frequency, in Fourier bins from the start of the cell.
    float offset;
    float duty;
    float snr;
} FfaFind;
STATIC_ASSERT(sizeof(FfaFind) == FIND_BYTES, find_matches_the_host);

typedef struct {
    // The period, and where the window starts in the turn before the first, with POINT_BITS.
    long period;
    long start;
    // The turns that may reach into the series.
    int rows;
    int edges;
    // The samples from one edge to the next, and the edges from one drift to the next.
    int step;
    float drift_step;
} Window;

Window window_around(CoarseBoxcar boxcar, long cell, long samples, int least_bins) {
    const long steps_per_turn = CELLS_PER_BIN << PLACE_BITS;
    const long turns = (cell << PLACE_BITS) + boxcar.place;
    const Division whole = divide_index(samples * steps_per_turn, turns);
    Window window;
    window.period = (whole.quotient << POINT_BITS) + (whole.remainder << POINT_BITS) / turns;
    window.rows = turns / steps_per_turn + 3;
    const float width = boxcar.duty * whole.quotient;
    // This has room for a pulse twice as wide, and for the errors of the coarse phase and period.
    const float span = 3 * width + 6 * max(whole.quotient / least_bins, 1L);
    window.step = (int)ceil(span / (EDGES - 1));
    window.edges = min((int)ceil(span / window.step) + 1, EDGES);
    window.drift_step = fmax(width / (4 * window.step), 1.0f);
    const float before = (1 - boxcar.phase) * whole.quotient + 0.5f * (window.edges - 1) * window.step;
    window.start = (long)((0.5f - before - (1 - boxcar.phase) * whole.remainder / turns) * (1 << POINT_BITS));
    return window;
}

int first_row_of(Window window, int subint) {
    return (long)window.rows * subint / SUBINTS;
}

// The sum and the count of the samples from the window's start to one edge, over the turns of one sub-integration.
float2 fold_edge(global const float* sums, long samples, Window window, int subint, int edge) {
    const int first = first_row_of(window, subint);
    const int rows = first_row_of(window, subint + 1) - first;
    long position = window.start + first * window.period;
    float sum = 0;
    long count = 0;
#pragma unroll 4
    for (int row = 0; row < rows; ++row, position += window.period) {
        const long start = clamp(position >> POINT_BITS, 0L, samples);
        const long end = clamp((position >> POINT_BITS) + edge * window.step, 0L, samples);
        sum += sums[end] - sums[start];
        count += end - start;
    }
    return (float2)(sum, (float)count);
}

// By how many edges the pulse moves during the series.
float drift_of(Window window, int trial) {
    return (trial - DRIFTS / 2) * window.drift_step;
}

float2 shifted_edge(local const float2* subints, Window window, int trial, int edge) {
    float2 total = 0;
    for (int subint = 0; subint < SUBINTS; ++subint) {
        const int middle = first_row_of(window, subint) + first_row_of(window, subint + 1) - window.rows;
        const int shift = convert_int_rte(drift_of(window, trial) * middle / (2 * window.rows - 4));
        total += subints[subint * EDGES + clamp(edge + shift, 0, window.edges - 1)];
    }
    return total;
}

// The S/N and the duty cycle of the best boxcar that starts at `edges[0]`, and ends within `count` edges.
float2 best_boxcar(local const float2* edges, int count, float samples) {
    float2 best = 0;
    for (int width = 1; width < count; ++width) {
        const float2 boxcar = edges[width] - edges[0];
        const float duty = boxcar.y / samples;
        if (duty <= 0 || duty > WIDEST_DUTY) continue;
        const float snr = boxcar.x * rsqrt(boxcar.y * (1 - duty));
        if (snr > best.x) best = (float2)(snr, duty);
    }
    return best;
}

// Work-groups are [series][run of cells]. Each cell with a boxcar that passes `threshold` adds one to `finds`, in no
// particular order.
kernel void ffa_refine(global const float* all_sums, long offset, long pitch, long samples, int least_bins,
                       global const uint* cells, long cell_count, long runs, float threshold, global uint* find_count,
                       global FfaFind* finds) {
    local int waiting[RUN];
    local int waiting_count;
    local float2 subints[SUBINTS * EDGES];
    local float2 shifted[DRIFTS * EDGES];
    // The best S/N so far, with the start that gave it in place of its lowest bits.
    local uint best;
    const Division place = divide_index(get_group_id(0), runs);
    global const float* sums = all_sums + offset + place.quotient * pitch;
    const long first_cell = place.remainder * RUN;
    cells += place.quotient * cell_count;

    if (get_local_id(0) == 0) waiting_count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_OF(i, min(cell_count - first_cell, (long)RUN)) {
        if (cells[first_cell + i] != 0) waiting[atomic_inc(&waiting_count)] = i;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int count = waiting_count;
    for (int next = 0; next < count; ++next) {
        const long cell = first_cell + waiting[next];
        const CoarseBoxcar coarse = unpack_cell(cells[cell]);
        const Window window = window_around(coarse, cell, samples, least_bins);
        EACH_OF(i, SUBINTS * EDGES) {
            if (i % EDGES < window.edges) subints[i] = fold_edge(sums, samples, window, i / EDGES, i % EDGES);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) best = 0;
        EACH_OF(i, DRIFTS * EDGES) shifted[i] = shifted_edge(subints, window, i / EDGES, i % EDGES);
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_OF(i, DRIFTS * EDGES) {
            const float snr = best_boxcar(shifted + i, window.edges - i % EDGES, samples).x;
            if (snr > threshold) atomic_max(&best, (as_uint(snr) & ~0xffu) | i);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0 && best != 0) {
            const int i = best & 0xffu;
            const float2 boxcar = best_boxcar(shifted + i, window.edges - i % EDGES, samples);
            const float late = drift_of(window, i / EDGES) * window.step / ((float)window.period / (1 << POINT_BITS));
            const FfaFind find = {place.quotient, cell, (float)coarse.place / (CELLS_PER_BIN << PLACE_BITS) - late,
                                  boxcar.y, boxcar.x};
            finds[atomic_inc(find_count)] = find;
        }
    }
}
STATIC_ASSERT(DRIFTS* EDGES <= 0x100, every_start_has_a_number);
