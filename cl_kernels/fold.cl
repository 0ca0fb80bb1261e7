// Folds channels at a period, into sums and counts for each sub-band and phase bin. Missing samples are skipped.
//
// Time is cut into chunks, within which phase grows evenly; the host gives each chunk's clock in fixed point, so no
// error builds up over a recording. A work-item owns one phase bin and gathers the samples whose centres fall in it,
// turn by turn, which needs no atomics and fixes the order of every sum.

typedef struct {
    ulong phase;      // Of the chunk's first sample at the highest frequency, in 2^-64 turns.
    ulong rate;       // 2^-64 turns in each unit of delay.
    ulong bin_width;  // In 2^-32 samples.
} Clock;

// The first sample at or after a position in 2^-32 samples.
int sample_from(long position) {
    return (int)((position + 0xFFFFFFFFL) >> 32);
}

// For one candidate. Work-items are [bin][sub-band][chunk], fastest first, as is `partial`. `channels` lists the
// channels of each sub-band in turn, and `delays` their dispersion delays.
kernel void fold_chunks(global const float* input, long offset, long pitch, long samples, int chunk_length,
                        global const Clock* clocks, long first_clock, global const int* subband_starts,
                        global const int* channels, global const long* delays, long first_delay, int bins,
                        global float2* partial) {
    const int bin = get_global_id(0);
    if (bin >= bins) return;
    const int subband = get_global_id(1);
    const long chunk = get_global_id(2);
    const Clock clock = clocks[first_clock + chunk];
    const long period = clock.bin_width * bins;
    const int length = min((long)chunk_length, samples - chunk * chunk_length);

    float sum = 0;
    int count = 0;
    for (int i = subband_starts[subband]; i < subband_starts[subband + 1]; ++i) {
        global const float* series = input + offset + channels[i] * pitch + chunk * chunk_length;
        const ulong phase = clock.phase - (ulong)delays[first_delay + i] * clock.rate;
        long edge = (long)(bin * clock.bin_width) - (long)mul_hi(phase, (ulong)period);
        for (; sample_from(edge) < length; edge += period) {
            const int end = min(sample_from(edge + (long)clock.bin_width), length);
            for (int sample = max(sample_from(edge), 0); sample < end; ++sample) {
                const float value = series[sample];
                sum += isnan(value) ? 0 : value;
                count += !isnan(value);
            }
        }
    }
    partial[(chunk * get_global_size(1) + subband) * bins + bin] = (float2)(sum, count);
}

kernel void fold_add_chunks(global const float2* partial, long size, int chunks, global float2* totals,
                            long totals_offset) {
    const long cell = get_global_id(0);
    if (cell >= size) return;
    float2 total = 0;
    for (int chunk = 0; chunk < chunks; ++chunk) total += partial[chunk * size + cell];
    totals[totals_offset + cell] = total;
}
