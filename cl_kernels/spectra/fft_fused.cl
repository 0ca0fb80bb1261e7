// From samples to spectra, or to their summed POWER, in one kernel: nothing in between leaves the registers.
// A team of fft_team.cl owns one run of windows. Real samples go in pairs through a transform of half the length.

#include "fft_team_mean.cl"

#define BINS (COMPLEX ? POINTS : POINTS + 1)
// What `separate_real` leaves out.
#define SCALE (COMPLEX ? 1.0f : 0.5f)

// NVIDIA's compiler ignores a limit on registers where it knows the size of the group.
#ifdef NVIDIA_REGISTERS
#define GROUP_ATTRIBUTE
#else
#define GROUP_ATTRIBUTE __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#endif

INLINE void load_window(float* re, float* im, global const float* input, long start, uint member) {
    if (COMPLEX || start % 2 == 0) {
        global const float2* points = (global const float2*)input + (COMPLEX ? start : start >> 1) + member;
        EACH(j, HELD) {
            const float2 point = points[TEAM * j];
            re[j] = point.x;
            im[j] = point.y;
        }
    } else {
        input += start + 2 * member;
        EACH(j, HELD) {
            re[j] = input[2 * TEAM * j];
            im[j] = input[2 * TEAM * j + 1];
        }
    }
}

// Turns the transform of pairs into that of the real samples. A member finishes the bins of its first HELD / 2 points
// and their mirror images, for which it needs the points that others hold last.
INLINE void separate_real(float* re, float* im, global const float2* turns, local float* shared, uint member) {
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(j, HELD / 2) {
        shared[member + TEAM * j] = re[HELD / 2 + j];
        shared[member + TEAM * j + POINTS / 2] = im[HELD / 2 + j];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    local const float* mirror = shared + POINTS / 2 - member;
    EACH(j, HELD / 2) {
        const float2 front = (float2)(re[j], im[j]);
        float2 back = conjugate(front);
        if (j > 0 || member > 0) back = (float2)(mirror[-TEAM * j], -mirror[POINTS / 2 - TEAM * j]);
        const float2 even = front + back;
        const float2 odd = (float2)(front.y - back.y, back.x - front.x);
        const float2 turn = turns[TEAM * j];
        re[j] = odd.x * turn.x + (even.x - odd.y * turn.y);
        im[j] = odd.x * turn.y + (odd.y * turn.x + even.y);
        re[HELD / 2 + j] = 2 * even.x - re[j];
        im[HELD / 2 + j] = im[j] - 2 * even.y;
    }
}

// Where a member's finished point j belongs in a row of the output.
INLINE int bin_of(int member, const int j) {
    if (COMPLEX) return member + TEAM * (j ^ HELD / 2);
    return j < HELD / 2 ? member + TEAM * j : POINTS - member - TEAM * (j - HELD / 2);
}

// Turns a window into its spectrum, and returns whether it had any sample. A real one has a bin more than there are
// points, number POINTS / 2, which member 0 gets as `middle`.
INLINE bool transform_window(float* re, float* im, float2* middle, global const float2* twiddles,
                             global const float2* taper, int detrend, local float* shared, uint member) {
    const WindowMean mean = team_mean(re, im, shared, member);
    remove_mean(re, im, mean, SCALE);
    const sample kept = detrend ? (sample)0 : mean.high;
    if (taper) {
        const float2 level = (float2)kept * SCALE;
        EACH(j, HELD) {
            const float2 weights = (taper + member)[TEAM * j];
            re[j] = (re[j] + level.x) * weights.x;
            im[j] = (im[j] + level.y) * weights.y;
        }
    }
    transform_in_team(re, im, twiddles, shared, member);
#if COMPLEX
    *middle = 0;
#else
    *middle = conjugate((float2)(re[HELD / 2], im[HELD / 2])) / SCALE;
    separate_real(re, im, twiddles + POINTS + TEAM + member, shared, member);
#endif
    if (member == 0 && !taper) {
        re[0] = AS_COMPLEX(kept).x * (TEAM * SAMPLES_HELD);
        im[0] = AS_COMPLEX(kept).y * (TEAM * SAMPLES_HELD);
    }
    return mean.present > 0;
}

// As `checked`, with the report left to the caller.
INLINE float settled(float value, bool present, bool* overflowed) {
    *overflowed |= present && !isfinite(value);
    return !present ? NAN : isfinite(value) ? value : INFINITY;
}

// `twiddles` holds those of fft_team.cl, then those of `separate_real`. `taper` has a weight for each part of each
// point, or is null. Without POWER a run is one window.
kernel GROUP_ATTRIBUTE void fused_fft(WINDOW_PARAMETERS, global const float2* twiddles, global const float2* taper,
                                      int detrend, global float* output, long output_offset, global uint* overflow,
                                      long overflow_slot) {
    local float group_shared[GROUP / TEAM * TEAM_FLOATS] __attribute__((aligned(8)));
    const uint member = (uint)get_local_id(0) % TEAM;
    local float* shared = group_shared + (GROUP == TEAM ? 0 : (uint)get_local_id(0) / TEAM * TEAM_FLOATS);
    const int row = get_global_id(0) / TEAM;
    // A team past the end repeats the last row, so that it meets every barrier.
    const int first_window = min(row * run, windows - run);
    const long start = WINDOW_START(first_window);
    float re[HELD];
    float im[HELD];
    float2 middle;
    bool overflowed = false;

#if POWER
    const int own_windows = WINDOW_START(first_window + run - 1) < 0 ? last_run : run;
    float sums[HELD];
    EACH(j, HELD) sums[j] = 0;
    float middle_sum = 0;
    bool present = false;
#pragma unroll 1
    for (int window = 0; window < run; ++window) {
        if (window < own_windows) {
            load_window(re, im, input, start + window * step, member);
        } else {
            EACH(j, HELD) re[j] = im[j] = NAN;
        }
        present |= transform_window(re, im, &middle, twiddles, taper, detrend, shared, member);
        EACH(j, HELD) sums[j] = re[j] * re[j] + (im[j] * im[j] + sums[j]);
        middle_sum += squared_magnitude(middle);
    }
    if (row * run >= windows) return;
    output += output_offset + (long)row * BINS;
    EACH(j, HELD) output[bin_of(member, j)] = settled(sums[j], present, &overflowed);
    if (!COMPLEX && member == 0) output[POINTS / 2] = settled(middle_sum, present, &overflowed);
#else
    load_window(re, im, input, start, member);
    const bool present = transform_window(re, im, &middle, twiddles, taper, detrend, shared, member);
    if (row >= windows) return;
    global float2* bins = (global float2*)output + output_offset + (long)row * BINS;
    EACH(j, HELD) {
        bins[bin_of(member, j)] = (float2)(settled(re[j], present, &overflowed), settled(im[j], present, &overflowed));
    }
    if (!COMPLEX && member == 0) {
        bins[POINTS / 2] = (float2)(settled(middle.x, present, &overflowed), settled(middle.y, present, &overflowed));
    }
#endif
    if (overflowed) report_overflow(overflow, overflow_slot);
}
