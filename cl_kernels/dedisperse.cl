// Sums of delayed series, which make both direct and sub-band dedispersion; see src/stages/bursts/delay_sums.h.
// A work-group makes TILE_ROWS rows of one job's sums, in registers. They read nearly the same samples of each source.

#include "views.cl"

#define BATCH 16
#define TILE_ROWS 512

typedef struct {
    int first_term;
    int terms;
    int first_output;
    int output_step;
    int outputs;
    int longest_delay;
    int longest_shift;
    int shifts[BATCH];
} Job;

typedef struct {
    int source;
    int delay;
    int spread;
    int unused;
    uchar16 offsets;
} Term;

// One work-group's share. Rows count from the tile's first.
typedef struct {
    global const Job* job;
    global const Term* terms;
    global const float* in;
    long in_pitch;
    int in_rows;
    global float* out;
    long out_pitch;
    int out_first;
    int out_end;
    float gain;
} Tile;

// Returns whether the sum overflowed.
bool store_sum(Tile tile, int output, int row, float sum) {
    const int place = row - tile.job->shifts[output];
    if (place >= tile.out_first && place < tile.out_end) tile.out[output * tile.out_pitch + place] = sum * tile.gain;
    return !(fabs(sum) <= FLT_MAX);
}

#if ON_CPU

float8 load_rows(global const float* series, int row, int rows, bool inside) {
    float8 values;
    if (inside) {
        values = vload8(0, series + row);
    } else {
        float some[8];
        for (int lane = 0; lane < 8; ++lane) some[lane] = row + lane < rows ? series[row + lane] : 0;
        values = vload8(0, some);
    }
    return fabs(values) <= FLT_MAX ? values : 0.0f;
}

// Eight rows of eight outputs.
__attribute__((always_inline)) bool sum_block(Tile tile, int first, int row, bool inside) {
    float8 sums[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) sums[i] = 0;
    for (global const Term* term = tile.terms; term < tile.terms + tile.job->terms; ++term) {
        global const float* series = tile.in + term->source * tile.in_pitch + term->delay;
        global const uchar* offsets = (global const uchar*)&term->offsets + first;
#pragma unroll
        for (int i = 0; i < 8; ++i) sums[i] += load_rows(series, row + offsets[i], tile.in_rows - term->delay, inside);
    }
    bool overflowed = false;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        if (first + i >= tile.job->outputs) continue;
        const int place = row - tile.job->shifts[first + i];
        if (place >= tile.out_first && place + 8 <= tile.out_end && all(fabs(sums[i]) <= FLT_MAX)) {
            vstore8(sums[i] * tile.gain, 0, tile.out + (first + i) * tile.out_pitch + place);
            continue;
        }
        float values[8];
        vstore8(sums[i], 0, values);
#pragma unroll 1
        for (int lane = 0; lane < 8; ++lane) overflowed |= store_sum(tile, first + i, row + lane, values[lane]);
    }
    return overflowed;
}

#define STAGED 1

// One work-item does it all, from the cache.
bool sum_tile(Tile tile, local float* staged) {
    bool overflowed = false;
    for (int row = 0; row < min(TILE_ROWS, tile.out_end + tile.job->longest_shift); row += 8) {
        for (int first = 0; first < tile.job->outputs; first += 8) {
            const bool inside = row + 8 + tile.job->longest_delay <= tile.in_rows;
            overflowed |= inside ? sum_block(tile, first, row, true) : sum_block(tile, first, row, false);
        }
    }
    return overflowed;
}

#else

#define GROUP 128
#define LANES (TILE_ROWS / GROUP)
// A term's offsets reach up to two more rows for each work-item.
#define FETCHED (LANES + 2)
#define STAGED (2 * FETCHED * GROUP)

void fetch_term(Tile tile, global const Term* term, float* values) {
    const int4 head = *(global const int4*)term;
    global const float* series = tile.in + head.x * tile.in_pitch + head.y + get_local_id(0);
    const int rows = min(tile.in_rows - head.y, TILE_ROWS + head.z) - (int)get_local_id(0);
#pragma unroll
    for (int i = 0; i < FETCHED; ++i) values[i] = i * GROUP < rows ? series[i * GROUP] : 0;
}

float4 lanes_at(local const float* rows) {
    return (float4)(rows[0], rows[GROUP], rows[2 * GROUP], rows[3 * GROUP]);
}

// Each source goes through local memory, where reads at any offset are full speed. The next is fetched meanwhile.
bool sum_tile(Tile tile, local float* staged) {
    const int self = get_local_id(0);
    const int terms = tile.job->terms;
    const int outputs = tile.job->outputs;
    float4 sums[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; ++i) sums[i] = 0;
    float fetched[FETCHED];
    fetch_term(tile, tile.terms, fetched);
    for (int term = 0; term < terms; ++term) {
        local float* rows = staged + term % 2 * FETCHED * GROUP + self;
#pragma unroll
        for (int i = 0; i < FETCHED; ++i) rows[i * GROUP] = fabs(fetched[i]) <= FLT_MAX ? fetched[i] : 0;
        const uint4 packed = as_uint4(tile.terms[term].offsets);
        if (term + 1 < terms) fetch_term(tile, tile.terms + term + 1, fetched);
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint words[4] = {packed.x, packed.y, packed.z, packed.w};
#pragma unroll
        for (int first = 0; first < BATCH; first += 8) {
            if (first >= outputs) continue;
#pragma unroll
            for (int i = first; i < first + 8; ++i) sums[i] += lanes_at(rows + (words[i / 4] >> i % 4 * 8 & 255));
        }
    }
    bool overflowed = false;
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
        if (i >= outputs) continue;
        overflowed |= store_sum(tile, i, self, sums[i].x) | store_sum(tile, i, self + GROUP, sums[i].y) |
                      store_sum(tile, i, self + 2 * GROUP, sums[i].z) | store_sum(tile, i, self + 3 * GROUP, sums[i].w);
    }
    return overflowed;
}

#endif

int clipped(long rows) {
    return (int)clamp(rows, (long)-INT_MAX / 2, (long)INT_MAX / 4 * 3);
}

// `in` and `out` have `in_series` and `out_series` series for each line. Missing samples, and those past the end, count
// as zero.
kernel void sum_delayed(VIEW(const float, in), VIEW(float, out), global const Job* jobs, long job_count,
                        global const Term* terms, long tiles, long in_series, long out_series, float gain,
                        global uint* overflow, long overflow_slot) {
    local float staged[STAGED];
    // Jobs vary fastest, so that groups which run together read the same rows.
    const Division place = divide_index(get_group_id(0), job_count);
    const Division line = divide_index(place.quotient, tiles);
    global const Job* job = jobs + place.remainder;
    const long row = out_first + line.remainder * TILE_ROWS;
    if (row >= out_end + job->longest_shift) return;
    const Tile tile = {job,
                       terms + job->first_term,
                       &IN_SERIES(in, line.quotient * in_series, row),
                       in_pitch,
                       clipped(in_end - row),
                       &IN_SERIES(out, line.quotient * out_series + job->first_output, row),
                       out_pitch * job->output_step,
                       clipped(out_first - row),
                       clipped(out_end - row),
                       gain};
    if (sum_tile(tile, staged)) report_overflow(overflow, overflow_slot);
}
