// Sums of delayed series, which make both direct and sub-band dedispersion; see src/stages/dedispersion/delay_sums.h.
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

#if ON_CPU

// Returns whether the sum overflowed.
bool store_sum(Tile tile, int output, int row, float sum) {
    const int place = row - tile.job->shifts[output];
    if (place >= tile.out_first && place < tile.out_end) tile.out[output * tile.out_pitch + place] = sum * tile.gain;
    return !(fabs(sum) <= FLT_MAX);
}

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
// A term's offsets reach one more row for each work-item.
#define FETCHED (LANES + 1)
// The terms between two barriers.
#define ROUND 2
#define STAGED (2 * ROUND * FETCHED * GROUP)

void fetch_term(Tile tile, int4 head, float* values) {
    global const float* series = tile.in + head.x * tile.in_pitch + head.y + get_local_id(0);
    const int rows = min(tile.in_rows - head.y, TILE_ROWS + head.z) - (int)get_local_id(0);
#pragma unroll
    for (int i = 0; i < FETCHED; ++i) values[i] = i * GROUP < rows ? series[i * GROUP] : 0;
}

// A term's source, delay and spread. One past the last has no rows, and so adds zeros.
int4 head_of(Tile tile, int term, int terms) {
    return term < terms ? *(global const int4*)(tile.terms + term) : (int4)(0, 0, -TILE_ROWS, 0);
}

float4 lanes_at(local const float* rows) {
    return (float4)(rows[0], rows[GROUP], rows[2 * GROUP], rows[3 * GROUP]);
}

// Each source goes through local memory, where reads at any offset are full speed. Meanwhile the samples of the next
// round are on their way, and the addresses of the round after that. Unless static, it spills on AMD cards.
static bool sum_tile(Tile tile, local float* staged) {
    const int self = get_local_id(0);
    const int terms = tile.job->terms;
    const int outputs = tile.job->outputs;
    float4 sums[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; ++i) sums[i] = 0;
    float fetched[ROUND][FETCHED];
    int4 heads[ROUND];
#pragma unroll
    for (int turn = 0; turn < ROUND; ++turn) {
        fetch_term(tile, head_of(tile, turn, terms), fetched[turn]);
        heads[turn] = head_of(tile, ROUND + turn, terms);
    }
    for (int term = 0; term < terms; term += ROUND) {
        local float* rows = staged + term / ROUND % 2 * (STAGED / 2) + self;
        uint4 offsets[ROUND];
#pragma unroll
        for (int turn = 0; turn < ROUND; ++turn) {
#pragma unroll
            for (int i = 0; i < FETCHED; ++i)
                rows[(turn * FETCHED + i) * GROUP] = fabs(fetched[turn][i]) <= FLT_MAX ? fetched[turn][i] : 0;
            offsets[turn] = as_uint4(tile.terms[min(term + turn, terms - 1)].offsets);
            fetch_term(tile, heads[turn], fetched[turn]);
            heads[turn] = head_of(tile, term + 2 * ROUND + turn, terms);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int first = 0; first < BATCH; first += 8) {
            if (first >= outputs) continue;
#pragma unroll
            for (int turn = 0; turn < ROUND; ++turn) {
                const uint words[4] = {offsets[turn].x, offsets[turn].y, offsets[turn].z, offsets[turn].w};
#pragma unroll
                for (int i = first; i < first + 8; ++i)
                    sums[i] += lanes_at(rows + turn * FETCHED * GROUP + (words[i / 4] >> i % 4 * 8 & 255));
            }
        }
    }
    bool overflowed = false;
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
        if (i >= outputs) continue;
        const int place = self - tile.job->shifts[i];
        global float* out = tile.out + i * tile.out_pitch + place;
        const float values[LANES] = {sums[i].x, sums[i].y, sums[i].z, sums[i].w};
#pragma unroll
        for (int lane = 0; lane < LANES; ++lane) {
            const int row = place + lane * GROUP;
            if (row >= tile.out_first && row < tile.out_end) out[lane * GROUP] = values[lane] * tile.gain;
            overflowed |= !(fabs(values[lane]) <= FLT_MAX);
        }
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

// Halves the time resolution. Missing samples count as zero here too.
kernel void add_pairs(VIEW(const float, in), VIEW(float, out), global uint* overflow, long overflow_slot) {
    const Share share = own_samples(out_first, out_end);
    global const float* restrict pairs = &IN_SERIES(in, share.line, 2 * share.row);
    global float* restrict sums = &IN_SERIES(out, share.line, share.row);
    const int rows = share.end - share.row;
    bool overflowed = false;
#pragma unroll 8
    for (int i = 0; i < rows; i += SHARE_STEP) {
        const float early = pairs[2 * i], late = pairs[2 * i + 1];
        const float sum = (fabs(early) <= FLT_MAX ? early : 0) + (fabs(late) <= FLT_MAX ? late : 0);
        sums[i] = sum;
        overflowed |= fabs(sum) > FLT_MAX;
    }
    if (overflowed) report_overflow(overflow, overflow_slot);
}
