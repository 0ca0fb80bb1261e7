// The summed power of fft_fused.cl for a CPU: a work-item, alone in its group, takes eight runs of windows at a time,
// one in each lane of a vector. A window's samples, in pairs, are `samples / 2` complex points, transformed in place.

#include "fft_windows.cl"
#include "lanes.cl"

STATIC_ASSERT(LANES == HOST_LANES, host_sizes_the_workspace_for_these_vectors);

#define INLINE __attribute__((always_inline))

typedef struct {
    float8 re;
    float8 im;
} Point;

INLINE Point sum_of(Point a, Point b) {
    return (Point){a.re + b.re, a.im + b.im};
}

INLINE Point difference_of(Point a, Point b) {
    return (Point){a.re - b.re, a.im - b.im};
}

INLINE Point times_minus_i(Point a) {
    return (Point){a.im, -a.re};
}

INLINE Point turned(Point a, float2 turn) {
    return (Point){a.re * turn.x - a.im * turn.y, a.re * turn.y + a.im * turn.x};
}

INLINE float8 power_of(Point a) {
    return a.re * a.re + a.im * a.im;
}

// isfinite() of a vector is a call for each lane on some drivers.
INLINE int8 is_present(float8 values) {
    return (as_int8(values) & 0x7f800000) != 0x7f800000;
}

INLINE float8 where(int8 mask, float8 values) {
    return as_float8(as_int8(values) & mask);
}

// Samples i to i + 7 of each lane's window.
INLINE void load_lanes(float8* rows, global const float* input, const long* starts, int i) {
#pragma unroll
    for (int lane = 0; lane < LANES; ++lane) rows[lane] = *(global const loose_float8*)(input + starts[lane] + i);
    transpose_lanes(rows);
}

// Loads each lane's window into `values`. The samples are halved, which is the scale that `add_power` needs, and a
// `level` near their mean is subtracted. A lane that is not `wanted` is all missing. Returns whether no sample is.
INLINE bool load_windows(global float8* values, global const float* input, const long* starts, int8 wanted, int samples,
                         float8* level) {
    float8 rows[LANES];
    load_lanes(rows, input, starts, samples / 2);
    float8 middle = 0;
#pragma unroll
    for (int j = 0; j < LANES; ++j) middle += rows[j] * (0.5f / LANES);
    *level = where(is_present(middle) & wanted, middle);
    const float8 taken = as_float8(as_int8(*level) | ~wanted);
    float8 sum = 0;
    for (int i = 0; i < samples; i += LANES) {
        load_lanes(rows, input, starts, i);
#pragma unroll
        for (int j = 0; j < LANES; ++j) values[i + j] = rows[j] = rows[j] * 0.5f - taken;
        sum += ((rows[0] + rows[1]) + (rows[2] + rows[3])) + ((rows[4] + rows[5]) + (rows[6] + rows[7]));
    }
    return all(is_present(sum));
}

// Returns how far the mean of the values that are present lies above `estimate`.
INLINE float8 mean_excess(global const float8* values, int samples, float8 estimate, int8* count) {
    float8 sum = 0;
    *count = 0;
    for (int i = 0; i < samples; i += 4) {
        float8 part = 0;
#pragma unroll
        for (int j = 0; j < 4; ++j) {
            part += where(is_present(values[i + j]), values[i + j] - estimate);
            *count -= is_present(values[i + j]);
        }
        sum += part;
    }
    return where(*count > 0, sum / convert_float8(*count));
}

// Fills the gaps, removes the mean and applies the taper, and makes `level` the exact mean. Returns which lanes have
// any sample.
INLINE int8 centre_windows(global float8* values, int samples, global const float* taper, int detrend, float8* level) {
    int8 count;
    const float8 estimate = mean_excess(values, samples, 0, &count);
    const float8 excess = mean_excess(values, samples, estimate, &count);
    *level += estimate + excess;
    const float8 kept = taper && !detrend ? *level : (float8)0;
    for (int i = 0; i < samples; ++i) {
        values[i] = (where(is_present(values[i]), values[i] - estimate - excess) + kept) * (taper ? taper[i] : 1);
    }
    return count > 0;
}

// A radix-4 butterfly, which does two levels of decimation in frequency on four points, `apart` from each other. The
// roots are `roots[angle]` and its powers, or 1 if `roots` is null.
INLINE void butterfly(global Point* point, int apart, global const float2* roots, int angle) {
    const Point even_sum = sum_of(point[0], point[2 * apart]);
    const Point even_difference = difference_of(point[0], point[2 * apart]);
    const Point odd_sum = sum_of(point[apart], point[3 * apart]);
    const Point odd_difference = times_minus_i(difference_of(point[apart], point[3 * apart]));
    Point second = difference_of(even_sum, odd_sum);
    Point third = sum_of(even_difference, odd_difference);
    Point fourth = difference_of(even_difference, odd_difference);
    if (roots) {
        second = turned(second, roots[2 * angle]);
        third = turned(third, roots[angle]);
        fourth = turned(fourth, roots[3 * angle]);
    }
    point[0] = sum_of(even_sum, odd_sum);
    point[apart] = second;
    point[2 * apart] = third;
    point[3 * apart] = fourth;
}

// The result is in bit-reversed order. `roots[i]` is exp(-pi i / length). It goes depth first, so that the short
// transforms find their points in the nearest cache.
INLINE void transform_points(global Point* points, int length, global const float2* roots) {
    const int shortest = length & 0x5555 ? 16 : 32;
    for (int first = 0; first < length; first += shortest) {
        global Point* block = points + first;
        int size = length;
        int stride = 2;
        for (; size >= shortest; size /= 4, stride *= 4) {
            if ((first & (size - 1)) != 0) continue;
            for (int i = 0; i < size / 4; ++i) butterfly(block + i, size / 4, roots, i * stride);
        }
        for (int i = 0; i < shortest; i += size) {
            butterfly(block + i, size / 4, 0, 0);
            if (size == 4) continue;
            butterfly(block + i + 1, 2, roots, stride);
#pragma unroll
            for (int j = 0; j < 8; j += 2) {
                const Point even = block[i + j];
                block[i + j] = sum_of(even, block[i + j + 1]);
                block[i + j + 1] = difference_of(even, block[i + j + 1]);
            }
        }
    }
}

// Counts with the bits reversed: the place of the bin after the one at `place`.
INLINE int next_place(int place, int length) {
    if (place >= length - 1) return length;
    const int highest_zero = 1 << (31 - clz(length - 1 - place));
    return (place & (highest_zero - 1)) | highest_zero;
}

// Separates the bins of the real samples, and adds their power to `sums`. These are in the points' order, in which a
// bin and its mirror image lie at the two ends of an octave; the highest bin comes last.
INLINE void add_power(global float8* sums, global const Point* points, int length, global const float2* turns) {
    const Point ends = {points[0].re + points[0].im, points[0].re - points[0].im};
    sums[0] += 4 * ends.re * ends.re;
    sums[length] += 4 * ends.im * ends.im;
    sums[1] += 4 * power_of(points[1]);
    for (int octave = 2; octave < length; octave *= 2) {
        for (int own = octave, mirror = 2 * octave - 1; own < mirror; ++own, --mirror) {
            const Point back = {points[mirror].re, -points[mirror].im};
            const Point even = sum_of(points[own], back);
            const Point odd = turned(times_minus_i(difference_of(points[own], back)), turns[own]);
            sums[own] += power_of(sum_of(even, odd));
            sums[mirror] += power_of(difference_of(even, odd));
        }
    }
}

// Writes a row for each of the first `rows` lanes, and returns whether any overflowed.
INLINE bool store_sums(global float* output, global float8* sums, int length, int rows, int8 present) {
    int8 finite = -1;
    for (int bin = 0, place = 0; bin <= length; ++bin, place = next_place(place, length)) {
        const float8 sum = sums[place];
        finite &= is_present(sum);
        const float8 settled = present ? (is_present(sum) ? sum : (float8)INFINITY) : (float8)NAN;
#pragma unroll
        for (int lane = 0; lane < LANES; ++lane) {
            if (lane < rows) output[lane * (length + 1) + bin] = ((const float*)&settled)[lane];
        }
    }
    return !all(finite);
}

// `roots` has `samples` roots of unity, then their first half in bit-reversed order. `workspace` has, for each
// work-item, `samples` vectors and one for each bin, rounded up to an even count.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void fused_fft(WINDOW_PARAMETERS, global const float2* roots,
                                                                     global const float* taper, int detrend,
                                                                     global float* output, long output_offset,
                                                                     global uint* overflow, long overflow_slot,
                                                                     global float8* workspace) {
    const int length = samples / 2;
    global float8* values = workspace + get_global_id(0) * (samples + length + 2);
    global float8* sums = values + samples;
    for (int first_row = get_global_id(0) * LANES; first_row * run < windows; first_row += get_global_size(0) * LANES) {
        const int rows = min(windows / run - first_row, LANES);
        long starts[LANES];
        int own_windows[LANES];
        for (int lane = 0; lane < LANES; ++lane) {
            const int first_window = (first_row + min(lane, rows - 1)) * run;
            starts[lane] = WINDOW_START(first_window);
            own_windows[lane] = WINDOW_START(first_window + run - 1) < 0 ? last_run : run;
        }
        for (int bin = 0; bin <= length; ++bin) sums[bin] = 0;
        float8 squared_totals = 0;
        int8 present = 0;
        for (int window = 0; window < run; ++window) {
            float8 level;
            const bool whole = load_windows(values, input, starts, window < vload8(0, own_windows), samples, &level);
            present |= whole && !taper ? (int8)-1 : centre_windows(values, samples, taper, detrend, &level);
            transform_points((global Point*)values, length, roots);
            add_power(sums, (global Point*)values, length, roots + samples);
            const float8 total = 2 * (values[0] + values[1] + level * (float)samples);
            squared_totals += total * total;
            for (int lane = 0; lane < LANES; ++lane) starts[lane] += window + 1 < own_windows[lane] ? step : 0;
        }
        if (!taper) sums[0] = detrend ? (float8)0 : squared_totals;
        if (store_sums(output + output_offset + (long)first_row * (length + 1), sums, length, rows, present)) {
            report_overflow(overflow, overflow_slot);
        }
    }
}
