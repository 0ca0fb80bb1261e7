// Folds the series again around each coarse boxcar, at its own sampling and with no rounding from pass to pass.
//
// A window of EDGES edges follows the boxcar from turn to turn. They may lie less than a sample apart, and in each turn
// they fall on whole samples. The window is summed in SUBINTS parts of the time, which are then shifted against each
// other for DRIFTS periods. Every pair of edges makes a boxcar. Its samples are counted as they are summed, so a window
// that the ends of the series cut short still has the right noise.

#include "ffa_cells.cl"

#define EDGES 32
#define SUBINTS 8
#define DRIFTS 7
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
    // In 2^-32 samples: the period, where the window starts in the turn before the first, and from one edge to the
    // next.
    long period;
    long start;
    long step;
    // The turns that may reach into the series.
    int rows;
    // In edges: the narrowest boxcar, and from one drift to the next.
    int narrowest;
    float drift_step;
} Window;

Window window_around(CoarseBoxcar boxcar, long cell, long samples, int least_bins) {
    const long steps_per_turn = CELLS_PER_BIN << PLACE_BITS;
    const long turns = (cell << PLACE_BITS) + boxcar.place;
    const Division whole = divide_index(samples * steps_per_turn, turns);
    Window window;
    window.period = upsample((int)whole.quotient, 0u) + ((whole.remainder << 24) / turns << 8);
    window.rows = turns / steps_per_turn + 3;
    const float width = boxcar.duty * whole.quotient;
    // This has room for a pulse twice as wide, and for the errors of the coarse phase and period.
    const float span = 3 * width + 6 * max(whole.quotient / least_bins, 1L);
    const float step = span / (EDGES - 1);
    window.step = (long)(step * 0x1p32f);
    window.narrowest = (int)ceil(0.8f * fmax(width / 4, 1.0f) / step);
    window.drift_step = width / (4 * step);
    const float before = (1 - boxcar.phase) * whole.quotient + span / 2;
    window.start = (long)((0.5f - before - (1 - boxcar.phase) * whole.remainder / turns) * 0x1p32f);
    return window;
}

int first_row_of(Window window, int subint) {
    return (long)window.rows * subint / SUBINTS;
}

// Adds up, over the turns of each sub-integration, the running sum at each edge, times `scale`, and the edge's place in
// the series. The totals may wrap around, since only their differences count.
void fold_window(global const float* sums, int samples, float scale, Window window, local uint2* subints) {
    // A CPU's work-item takes all the edges of a turn at once, and a GPU's takes one edge.
#define OWN_EDGES (ON_CPU ? EDGES : 1)
    EACH_OF(i, SUBINTS * EDGES / OWN_EDGES) {
        const int subint = i * OWN_EDGES / EDGES;
        const int first = first_row_of(window, subint);
        const int rows = first_row_of(window, subint + 1) - first;
        long position = window.start + first * window.period + i * OWN_EDGES % EDGES * window.step;
        uint values[OWN_EDGES] = {0}, places[OWN_EDGES] = {0};
#if !ON_CPU
#pragma unroll 8
#endif
        for (int row = 0; row < rows; ++row, position += window.period) {
            for (int edge = 0; edge < OWN_EDGES; ++edge) {
                const int place = clamp((int)((position + edge * window.step) >> 32), 0, samples);
                values[edge] += (int)(scale * sums[place]);
                places[edge] += place;
            }
        }
        for (int edge = 0; edge < OWN_EDGES; ++edge)
            subints[i * OWN_EDGES + edge] = (uint2)(values[edge], places[edge]);
    }
}

// By how many edges the pulse moves during the series.
float drift_of(Window window, int trial) {
    return (trial - DRIFTS / 2) * window.drift_step;
}

uint2 shifted_edge(local const uint2* subints, Window window, int trial, int edge) {
    uint2 total = 0;
    for (int subint = 0; subint < SUBINTS; ++subint) {
        const int middle = first_row_of(window, subint) + first_row_of(window, subint + 1) - window.rows;
        const int shift = convert_int_rte(drift_of(window, trial) * middle / (2 * window.rows - 4));
        total += subints[subint * EDGES + clamp(edge + shift, 0, EDGES - 1)];
    }
    return total;
}

// The S/N and the duty cycle of the best boxcar that starts at `edges[0]`, and ends within `count` edges.
float2 best_boxcar(local const uint2* edges, int narrowest, int count, float samples, float scale) {
    float square = 0, best_duty = 0;
    for (int width = narrowest; width < count; ++width) {
        const float2 boxcar = convert_float2(as_int2(edges[width] - edges[0]));
        const float duty = boxcar.y * (1 / samples);
        // The squares are compared, since a root for each boxcar would take much of a CPU's time.
        const float variance = boxcar.y * (1 - duty);
        const bool better = boxcar.x * fabs(boxcar.x) > square * variance;
        if (!better || duty <= 0 || duty > WIDEST_DUTY) continue;
        square = boxcar.x * boxcar.x / variance;
        best_duty = duty;
    }
    return (float2)(sqrt(square) / scale, best_duty);
}

// Work-groups are [series][run of cells], from `first_group`. Each cell with a boxcar that passes `threshold` adds one
// to `finds`, in no particular order.
kernel void ffa_refine(global const float* all_sums, long offset, long pitch, long samples, int least_bins,
                       global const uint* cells, long cell_count, long runs, long first_group, float threshold,
                       global uint* find_count, global FfaFind* finds) {
    local int waiting[RUN];
    local int waiting_count;
    local uint2 subints[SUBINTS * EDGES];
    local uint2 shifted[DRIFTS * EDGES];
    // The best S/N so far, with the start that gave it in place of its lowest bits.
    local uint best;
    const Division place = divide_index(first_group + get_group_id(0), runs);
    global const float* sums = all_sums + offset + place.quotient * pitch;
    const long first_cell = place.remainder * RUN;
    cells += place.quotient * cell_count;
    // A boxcar's sum stays far below 2048 times the root of the samples, so in these units it fits an int.
    const float scale = 0x1p20f * rsqrt((float)samples);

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
        fold_window(sums, samples, scale, window, subints);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) best = 0;
        EACH_OF(i, DRIFTS * EDGES) shifted[i] = shifted_edge(subints, window, i / EDGES, i % EDGES);
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_OF(i, DRIFTS * EDGES) {
            const float snr = best_boxcar(shifted + i, window.narrowest, EDGES - i % EDGES, samples, scale).x;
            if (snr > threshold) atomic_max(&best, (as_uint(snr) & ~0xffu) | i);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0 && best != 0) {
            const int i = best & 0xffu;
            const float2 boxcar = best_boxcar(shifted + i, window.narrowest, EDGES - i % EDGES, samples, scale);
            const float late = drift_of(window, i / EDGES) * window.step / window.period;
            const FfaFind find = {place.quotient, cell, (float)coarse.place / (CELLS_PER_BIN << PLACE_BITS) - late,
                                  boxcar.y, boxcar.x};
            finds[atomic_inc(find_count)] = find;
        }
    }
}
STATIC_ASSERT((DRIFTS) * (EDGES) <= 0x100, every_start_has_a_number);
