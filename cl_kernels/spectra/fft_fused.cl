// The fused FFT: one kernel goes from samples to spectra or, with POWER, to their summed power, and nothing in between
// is written to global memory. The FFT_ITEMS work-items of fft_registers.cl own one run of windows. Real samples go in
// pairs through a complex transform of half the length.

#include "fft_registers_mean.cl"

#define BINS (COMPLEX ? POINTS : POINTS + 1)
// `separate_real` leaves out a factor of a half, which is applied to the samples instead.
#define SCALE (COMPLEX ? 1.0f : 0.5f)

// NVIDIA's compiler ignores a limit on registers where it knows the size of the group.
#ifdef NVIDIA_REGISTERS
#define GROUP_ATTRIBUTE
#else
#define GROUP_ATTRIBUTE __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#endif

INLINE void load_window(float* re, float* im, global const float* input, long start, uint item) {
    if (COMPLEX || start % 2 == 0) {
        global const float2* points = (global const float2*)input + (COMPLEX ? start : start >> 1) + item;
        EACH(j, RADIX) {
            const float2 point = points[FFT_ITEMS * j];
            re[j] = point.x;
            im[j] = point.y;
        }
    } else {
        input += start + 2 * item;
        EACH(j, RADIX) {
            re[j] = input[2 * FFT_ITEMS * j];
            im[j] = input[2 * FFT_ITEMS * j + 1];
        }
    }
}

// Turns the transform of pairs into that of the real samples. A work-item finishes the bins of its first
// RADIX / 2 points and their mirror images. For that it needs the last RADIX / 2 points of other work-items.
INLINE void separate_real(float* re, float* im, global const float2* twiddles, local float* shared, uint item) {
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(j, RADIX / 2) {
        shared[item + FFT_ITEMS * j] = re[RADIX / 2 + j];
        shared[item + FFT_ITEMS * j + POINTS / 2] = im[RADIX / 2 + j];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    local const float* mirror = shared + POINTS / 2 - item;
    EACH(j, RADIX / 2) {
        const float2 front = (float2)(re[j], im[j]);
        float2 back = conjugate(front);
        if (j > 0 || item > 0) back = (float2)(mirror[-FFT_ITEMS * j], -mirror[POINTS / 2 - FFT_ITEMS * j]);
        const float2 even = front + back;
        const float2 odd = (float2)(front.y - back.y, back.x - front.x);
        const float2 twiddle = twiddles[FFT_ITEMS * j];
        re[j] = odd.x * twiddle.x + (even.x - odd.y * twiddle.y);
        im[j] = odd.x * twiddle.y + (odd.y * twiddle.x + even.y);
        re[RADIX / 2 + j] = 2 * even.x - re[j];
        im[RADIX / 2 + j] = im[j] - 2 * even.y;
    }
}

// Where a work-item's finished point j belongs in a row of the output.
INLINE int bin_of(int item, const int j) {
    if (COMPLEX) return item + FFT_ITEMS * (j ^ RADIX / 2);
    return j < RADIX / 2 ? item + FFT_ITEMS * j : POINTS - item - FFT_ITEMS * (j - RADIX / 2);
}

// Turns a window into its spectrum, and returns whether it had any sample. The spectrum of real samples has one bin
// more than there are points. That is bin POINTS / 2, which work-item 0 gets as `middle`.
INLINE bool transform_window(float* re, float* im, float2* middle, global const float2* twiddles,
                             global const float2* taper, int detrend, local float* shared, uint item) {
    const WindowMean mean = mean_in_registers(re, im, shared, item);
    remove_mean(re, im, mean, SCALE);
    const sample kept = detrend ? (sample)0 : mean.high;
    if (taper) {
        const float2 level = (float2)kept * SCALE;
        EACH(j, RADIX) {
            const float2 weights = (taper + item)[FFT_ITEMS * j];
            re[j] = (re[j] + level.x) * weights.x;
            im[j] = (im[j] + level.y) * weights.y;
        }
    }
    transform_in_registers(re, im, twiddles, shared, item);
#if COMPLEX
    *middle = 0;
#else
    *middle = conjugate((float2)(re[RADIX / 2], im[RADIX / 2])) / SCALE;
    separate_real(re, im, twiddles + POINTS + FFT_ITEMS + item, shared, item);
#endif
    if (item == 0 && !taper) {
        re[0] = AS_COMPLEX(kept).x * (FFT_ITEMS * OWN_SAMPLES);
        im[0] = AS_COMPLEX(kept).y * (FFT_ITEMS * OWN_SAMPLES);
    }
    return mean.present > 0;
}

// This does what `checked` of fft_windows.cl does, but leaves it to the caller to report an overflow.
INLINE float checked_value(float value, bool present, bool* overflowed) {
    *overflowed |= present && !isfinite(value);
    return !present ? NAN : isfinite(value) ? value : INFINITY;
}

// `twiddles` holds those of fft_registers.cl, then those of `separate_real`. `taper` has a weight for each part of each
// point, or is null. Without POWER a run is one window.
kernel GROUP_ATTRIBUTE void fused_fft(WINDOW_PARAMETERS, global const float2* twiddles, global const float2* taper,
                                      int detrend, global float* output, long output_offset, global uint* overflow,
                                      long overflow_slot) {
    local float group_shared[GROUP / FFT_ITEMS * EXCHANGE_FLOATS] __attribute__((aligned(8)));
    const uint item = (uint)get_local_id(0) % FFT_ITEMS;
    local float* shared = group_shared + (GROUP == FFT_ITEMS ? 0 : (uint)get_local_id(0) / FFT_ITEMS * EXCHANGE_FLOATS);
    const int row = get_global_id(0) / FFT_ITEMS;
    // Work-items past the end repeat the last row, so that they still reach every barrier.
    const int first_window = min(row * run, windows - run);
    const long start = WINDOW_START(first_window);
    float re[RADIX];
    float im[RADIX];
    float2 middle;
    bool overflowed = false;

#if POWER
    const int own_windows = WINDOW_START(first_window + run - 1) < 0 ? last_run : run;
    float sums[RADIX];
    EACH(j, RADIX) sums[j] = 0;
    float middle_sum = 0;
    bool present = false;
#pragma unroll 1
    for (int window = 0; window < run; ++window) {
        if (window < own_windows) {
            load_window(re, im, input, start + window * step, item);
        } else {
            EACH(j, RADIX) re[j] = im[j] = NAN;
        }
        present |= transform_window(re, im, &middle, twiddles, taper, detrend, shared, item);
        EACH(j, RADIX) sums[j] = re[j] * re[j] + (im[j] * im[j] + sums[j]);
        middle_sum += squared_magnitude(middle);
    }
    if (row * run >= windows) return;
    output += output_offset + (long)row * BINS;
    EACH(j, RADIX) output[bin_of(item, j)] = checked_value(sums[j], present, &overflowed);
    if (!COMPLEX && item == 0) output[POINTS / 2] = checked_value(middle_sum, present, &overflowed);
#else
    load_window(re, im, input, start, item);
    const bool present = transform_window(re, im, &middle, twiddles, taper, detrend, shared, item);
    if (row >= windows) return;
    global float2* bins = (global float2*)output + output_offset + (long)row * BINS;
    EACH(j, RADIX) {
        bins[bin_of(item, j)] =
            (float2)(checked_value(re[j], present, &overflowed), checked_value(im[j], present, &overflowed));
    }
    if (!COMPLEX && item == 0) {
        bins[POINTS / 2] =
            (float2)(checked_value(middle.x, present, &overflowed), checked_value(middle.y, present, &overflowed));
    }
#endif
    if (overflowed) report_overflow(overflow, overflow_slot);
}
