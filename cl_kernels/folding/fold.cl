// Epoch folding: the channels are folded at a period, into sums and counts for each sub-band and phase bin. Missing
// samples are skipped.
//
// The channels of a sub-band are first summed along their delays, for CHUNK samples at a time. Within a chunk phase
// grows evenly; the host gives each chunk's phase in fixed point, so no error builds up over a recording. A work-item
// then owns one phase bin and gathers the samples whose centres fall in it, turn by turn, which needs no atomics and
// fixes the order of every sum.

typedef struct {
    ulong phase;      // Of the chunk's first sample at the highest frequency, in 2^-64 turns.
    ulong rate;       // 2^-64 turns in each unit of a sub-band's delay.
    ulong bin_width;  // In 2^-32 samples.
} ChunkPhase;
STATIC_ASSERT(sizeof(ChunkPhase) == CHUNK_PHASE_BYTES, chunk_phase_matches_the_host);

// The first sample at or after a position in 2^-32 samples.
int sample_from(long position) {
    return (int)((position + 0xFFFFFFFFL) >> 32);
}

// Sample t of the chunk takes row `first_row + t + lags[i]` of each channel, where the call has that row.
void sum_subband(global const float* input, long pitch, long rows, long first_row, global const int* channels,
                 global const long* lags, int count, local float* sums, local float* counts) {
#if ON_CPU
    for (int t = 0; t < CHUNK; ++t) sums[t] = counts[t] = 0;
#else
    float own_sums[CHUNK / LANES] = {0};
    float own_counts[CHUNK / LANES] = {0};
#endif
    for (int i = 0; i < count; ++i) {
        const long row = first_row + lags[i];
        const int first = clamp(-row, 0L, (long)CHUNK);
        const int end = clamp(rows - row, 0L, (long)CHUNK);
        if (first >= end) continue;
        global const float* series = input + channels[i] * pitch + row;
#if ON_CPU
        for (int t = first; t < end; ++t) {
            sums[t] += series[t] == series[t] ? series[t] : 0;
            counts[t] += series[t] == series[t] ? 1.0f : 0;
        }
#else
#pragma unroll
        for (int j = 0; j < CHUNK / LANES; ++j) {
            const int t = j * LANES + get_local_id(0);
            const float value = t >= first && t < end ? series[t] : NAN;
            own_sums[j] += isnan(value) ? 0 : value;
            own_counts[j] += isnan(value) ? 0 : 1.0f;
        }
#endif
    }
#if !ON_CPU
#pragma unroll
    for (int j = 0; j < CHUNK / LANES; ++j) {
        sums[j * LANES + get_local_id(0)] = own_sums[j];
        counts[j * LANES + get_local_id(0)] = own_counts[j];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// For one candidate. Work-groups are [chunk][sub-band], and `partial` has the bins of each. `channels` lists the
// channels of each sub-band in turn. `delays` has their lags behind their sub-band's earliest, in rows, and then the
// delay of each sub-band.
kernel void fold_chunks(global const float* input, long offset, long pitch, long rows, long first_row, long longest_lag,
                        global const ChunkPhase* clocks, long first_clock, global const int* subband_starts,
                        int subbands, global const int* channels, global const long* delays, long first_delay, int bins,
                        global float2* partial) {
    local float sums[CHUNK];
    local float counts[CHUNK];
    const int subband = (uint)get_group_id(0) % subbands;
    const int chunk = (uint)get_group_id(0) / subbands;
    const int lowest = subband_starts[subband];
    delays += first_delay;
    first_row += chunk * CHUNK;
    sum_subband(input + offset, pitch, rows, first_row, channels + lowest, delays + lowest,
                subband_starts[subband + 1] - lowest, sums, counts);

    const int first = clamp(-first_row - longest_lag, 0L, (long)CHUNK);
    const int length = clamp(rows - first_row, 0L, (long)CHUNK);
    const ChunkPhase clock = clocks[first_clock + chunk];
    const long period = clock.bin_width * bins;
    const ulong phase = clock.phase - (ulong)delays[subband_starts[subbands] + subband] * clock.rate;
    const long turns_skipped = upsample(first, 0u) / period;
    const long turn_start = turns_skipped * period - (long)mul_hi(phase, (ulong)period);
    for (int bin = get_local_id(0); bin < bins; bin += LANES) {
        float2 total = 0;
        for (long edge = turn_start + (long)(bin * clock.bin_width); sample_from(edge) < length; edge += period) {
            const int end = min(sample_from(edge + (long)clock.bin_width), length);
            for (int t = max(sample_from(edge), first); t < end; ++t) total += (float2)(sums[t], counts[t]);
        }
        partial[get_group_id(0) * bins + bin] = total;
    }
}

kernel void fold_add_chunks(global const float2* partial, long size, int chunks, global float2* totals,
                            long totals_offset) {
    const long cell = get_global_id(0);
    if (cell >= size) return;
    float2 total = totals[totals_offset + cell];
    for (int chunk = 0; chunk < chunks; ++chunk) total += partial[chunk * size + cell];
    totals[totals_offset + cell] = total;
}
