// Measures the level and the noise of a window, so that the pulses in it raise neither. The white noise comes from the
// scatter within cells, of which a pulse disturbs few. The level starts from the median of the means of chunks of four
// cells. Where a series drifts, wide sums are noisier than white noise would make them. That excess is measured on the
// sums that lie below the level, since pulses lie above it.

#include "boxcar_window.cl"

#define CHUNKS (CELLS / 4)

typedef struct {
    float4 shared[GROUP + 8];
    // For each cell: its count of rows, their sum, and their scatter as a standard deviation, or NaN if they are few.
    float4 counts[CHUNKS];
    float4 sums[CHUNKS];
    float4 scatters[CHUNKS];
    // For each chunk: its mean and its scatter, or NaN.
    float2 chunks[CHUNKS];
    float median;
    float lower_quartile;
    float median_scatter;
} NoiseScratch;

float4 group_total(local NoiseScratch* scratch, float4 own) {
#if ON_CPU
    return own;
#else
    const int self = get_local_id(0);
    scratch->shared[self] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (self < 8) {
        for (int i = self + 8; i < GROUP; i += 8) own += scratch->shared[i];
        scratch->shared[GROUP + self] = own;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 total = 0;
    for (int i = 0; i < 8; ++i) total += scratch->shared[GROUP + i];
    return total;
#endif
}

// Values beyond this count as missing, so that their sums stay finite.
#define LARGEST_VALUE 1e35f

int16 are_present(float16 values, float absent) {
    return fabs(values) <= LARGEST_VALUE & values != absent;
}

void describe_cells(local const float4* rows, local NoiseScratch* scratch, float absent) {
    FOR_OWN(cell, 0, CELLS) {
        const float16 values = load_cell(rows, cell);
        const int16 present = are_present(values, absent);
        const float count = sum_of(quads_of(present ? (float16)1.0f : (float16)0.0f));
        const float sum = sum_of(quads_of(present ? values : (float16)0.0f));
        // The mean absolute deviation needs no squares, which might overflow or vanish. It is 0.7979 of a Gaussian's
        // standard deviation.
        const float distance = sum_of(quads_of(present ? fabs(values - sum / count) : (float16)0.0f));
        ((local float*)scratch->counts)[cell] = count;
        ((local float*)scratch->sums)[cell] = sum;
        ((local float*)scratch->scatters)[cell] =
            count >= CELL / 2 ? distance * rsqrt(count * (count - 1)) * (1 / 0.7979f) : NAN;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

void rank_chunks(local NoiseScratch* scratch) {
    FOR_OWN(chunk, 0, CHUNKS) {
        const float4 scatters = scratch->scatters[chunk];
        // A fast pulsar has pulses in every chunk, but not in every cell. So the quietest cell gives the scatter, of
        // which noise leaves it 0.81, and those that are about as quiet give the mean.
        const float least = fmin(fmin(scatters.x, scatters.y), fmin(scatters.z, scatters.w));
        const int4 quiet = scatters <= 2.3f * least;
        const float mean =
            sum_of(quiet ? scratch->sums[chunk] : (float4)0.0f) / sum_of(quiet ? scratch->counts[chunk] : (float4)0.0f);
        scratch->chunks[chunk] = (float2)(mean, least / 0.81f);
    }
    if (get_local_id(0) == 0) scratch->median = scratch->lower_quartile = scratch->median_scatter = NAN;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_OWN(chunk, 0, CHUNKS) {
        const float2 own = scratch->chunks[chunk];
        int usable = 0, mean_rank = 0, scatter_rank = 0;
        for (int i = 0; i < CHUNKS; ++i) {
            const float2 other = scratch->chunks[i];
            usable += other.x == other.x;
            mean_rank += other.x < own.x | (other.x == own.x & i < chunk);
            scatter_rank += other.y < own.y | (other.y == own.y & i < chunk);
        }
        if (isnan(own.x)) continue;
        if (mean_rank == (usable - 1) / 2) scratch->median = own.x;
        if (mean_rank == (usable - 1) / 4) scratch->lower_quartile = own.x;
        if (scatter_rank == (usable - 1) / 2) scratch->median_scatter = own.y;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

typedef struct {
    float level;
    // The standard deviation of the white noise in one row; NaN if there are no rows to measure.
    float scale;
    // A rough figure for how much noisier the chunks' means are than that would make them.
    float drift;
} Noise;

Noise measure_noise(local const float4* rows, local NoiseScratch* scratch, float absent) {
    describe_cells(rows, scratch, absent);
    rank_chunks(scratch);
    const float median = scratch->median;
    const float white = scratch->median_scatter / sqrt(4.0f * CELL);
    const float spread = fmax((median - scratch->lower_quartile) / 0.6745f, white);
    float4 own = 0;
    FOR_OWN(chunk, 0, CHUNKS) {
        // Noise alone makes a cell's scatter 1.7 times the usual about once in a thousand cells.
        const float4 scatters = scratch->scatters[chunk];
        const int4 quiet = scatters <= 1.7f * scratch->median_scatter;
        own.xy += (float2)(sum_of(quiet ? scatters : (float4)0.0f), sum_of(quiet ? (float4)1.0f : (float4)0.0f));
        const float offset = scratch->chunks[chunk].x - median;
        if (fabs(offset) <= 3 * spread) own.zw += (float2)(offset, 1) * sum_of(scratch->counts[chunk]);
    }
    const float4 total = group_total(scratch, own);
    const Noise noise = {median + total.z / total.w, total.x / total.y, spread / white};
    return noise;
}

// Returns the square of a sum that lies below the level, and a count of 1. A drop-out is cut off at `limit`.
float2 square_below(float sum, float limit) {
    return sum < 0 ? (float2)(fmin(sum * sum, limit), 1) : (float2)0.0f;
}

float2 squares_below(float4 sums, float limit) {
    return (square_below(sums.x, limit) + square_below(sums.y, limit)) +
           (square_below(sums.z, limit) + square_below(sums.w, limit));
}

// Returns the factor by which some sums are noisier than white noise, given the total of `square_below` for them. The
// measured scale has a relative error of about 0.8 / sqrt(count). An excess of under 1.5 such errors is ignored, so
// that white noise loses no sensitivity, and one of over 3 counts in full. Fewer than 8 sums say too little, and take
// the factor of the `narrower` width.
float excess_noise(float2 squares, float width, float narrower) {
    if (squares.y < 8) return narrower;
    const float deviation = sqrt(squares.x / (squares.y * width));
    return 1 + (deviation - 1) * smoothstep(1.5f, 3.0f, (deviation - 1) * sqrt(squares.y) / 0.8f);
}

float median_of_five(float a, float b, float c, float d, float e) {
    const float low = max(min(a, b), min(c, d)), high = min(max(a, b), max(c, d));
    return clamp(e, min(low, high), max(low, high));
}

// Takes the median of five cells' means off the rows of the middle one. Returns the total of `square_below` for its
// sums of four.
float2 remove_local_level(local float4* rows, local const float4* quads, int cell, float limit) {
#define CELL_SUM(index) sum_of(quads[clamp(index, 0, CELLS - 1)])
    const float level =
        median_of_five(CELL_SUM(cell - 2), CELL_SUM(cell - 1), CELL_SUM(cell), CELL_SUM(cell + 1), CELL_SUM(cell + 2)) /
        CELL;
    const float16 values = load_cell(rows, cell);
    const float16 kept = values != 0 ? values - level : (float16)0.0f;
    store_cell(rows, cell, kept);
    return squares_below(quads_of(kept), limit);
}

// How much noisier than white noise the sums of 1, 4, 16 and 64 rows are.
typedef struct {
    float4 excess;
    // Where they are much noisier, the rows have had a local level taken off, and this is the excess of their sums of
    // up to 8. Otherwise it is 0. The quads stay as they are.
    float local_excess;
} Excess;

// Brings the rows to units of the white noise, with 0 for those that are missing, and sums each four into `quads`.
Excess standardise(local float4* rows, local float4* quads, local NoiseScratch* scratch, Noise noise, float absent) {
    // A drift adds to the variance of a sum in proportion to the square of its width.
    const float3 widths = (float3)(4, 16, 64);
    const float3 limits = 9 * widths * (1 + (noise.drift * noise.drift - 1) * widths / 64);
    const float gain = 1 / noise.scale;
    float4 own = 0;
    FOR_OWN(cell, 0, CELLS) {
        const float16 values = load_cell(rows, cell);
        const float16 scores = clamp((values - noise.level) * gain, -1e15f, 1e15f);
        const float16 kept = are_present(values, absent) ? scores : (float16)0.0f;
        const float4 fours = quads_of(kept);
        store_cell(rows, cell, kept);
        quads[cell] = fours;
        own.xy += squares_below(fours, limits.x);
        own.zw += square_below(sum_of(fours), limits.y);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const float4 narrow = group_total(scratch, own);
    Excess result;
    result.excess.y = excess_noise(narrow.xy, 4, 1);
    result.excess.z = excess_noise(narrow.zw, 16, result.excess.y);
    // A drift, or a bright pulsar at a wrong DM, hides narrow pulses unless they are set against the rows around them.
    // That costs about 4 % of the S/N, so it is done only where it gains more.
    const bool drifting = result.excess.z > 1.3f;
    own = 0;
    FOR_OWN(cell, 0, drifting ? CELLS : 0) own.zw += remove_local_level(rows, quads, cell, 9 * 4);
    FOR_OWN(chunk, 0, CHUNKS) {
        local const float4* fours = quads + 4 * chunk;
        own.xy += square_below(sum_of((fours[0] + fours[1]) + (fours[2] + fours[3])), limits.z);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const float4 wide = group_total(scratch, own);

    result.excess.w = excess_noise(wide.xy, 64, result.excess.z);
    // The scatter within cells misses drifts, which move single rows too.
    result.excess.x = fmin(sqrt(1 + (result.excess.z * result.excess.z - 1) / 16), result.excess.y);
    // What is still left is often the ripple of bright pulses, which are masked when a peak is measured. So a part of
    // it is forgiven here: noise that is truly so high then passes at 5 sigma in place of 7, and is rejected there.
    const float left = excess_noise(wide.zw, 4, 1);
    result.local_excess = drifting ? fmax(fmax(sqrt(left), left / 1.4f), 1.04f) : 0;
    return result;
}
