// Converts stored samples to `real`. BITS, SIGNED and FLOATING describe one stored number; with COMPLEX two make a
// sample, and with LEVELS a code is looked up. `counters` holds the count of missing samples (low word, high word),
// then a flag for overflow.

#if COMPLEX
#define ELEMENT real2
#else
#define ELEMENT real
#endif
#include "transpose.cl"

// A stored float64 as a float, rounded to nearest, for devices that have no doubles.
float narrowed(ulong bits, global uint* counters) {
    const int exponent = (int)(bits >> 52) & 0x7FF;
    if (exponent == 0x7FF) return NAN;
    const ulong mantissa = (bits & 0xFFFFFFFFFFFFFUL) | (1UL << 52);
    const float size = exponent == 0 ? 0.0f : ldexp(convert_float_rte(mantissa), exponent - 1075);
    if (isinf(size)) report_overflow(counters, 2);
    return (bits >> 63) != 0 ? -size : size;
}

real stored_number(global const uchar* raw, long index, global const float* levels, global uint* counters) {
#if FLOATING && BITS == 64 && !DOUBLE
    return narrowed(((global const ulong*)raw)[index], counters);
#elif FLOATING
#if BITS == 64
    const real value = ((global const double*)raw)[index];
#else
    const real value = ((global const float*)raw)[index];
#endif
    return isfinite(value) ? value : NAN;
#elif BITS == 32
    return SIGNED ? (real)((global const int*)raw)[index] : (real)((global const uint*)raw)[index];
#elif BITS == 24
    return raw[3 * index] + 256 * raw[3 * index + 1] + 65536 * (char)raw[3 * index + 2];
#elif BITS == 16
    return SIGNED ? (int)((global const short*)raw)[index] : (int)((global const ushort*)raw)[index];
#elif SIGNED
    return (char)raw[index];
#else
    const int code = (raw[(ulong)index * BITS / 8] >> ((uint)index * BITS % 8)) & ((1 << BITS) - 1);
    return LEVELS ? levels[code] : code;
#endif
}

// Returns one sample, and adds 1 to `missing` if it is missing.
ELEMENT stored_sample(global const uchar* raw, long index, global const float* levels, global uint* counters,
                      uint* missing) {
#if COMPLEX
    const real2 value =
        (real2)(stored_number(raw, 2 * index, levels, counters), stored_number(raw, 2 * index + 1, levels, counters));
    const bool absent = FLOATING && (isnan(value.x) || isnan(value.y));
#else
    const real value = stored_number(raw, index, levels, counters);
    const bool absent = FLOATING && isnan(value);
#endif
    *missing += absent;
    return absent ? (ELEMENT)(NAN) : value;
}

void count_missing(global uint* counters, uint missing, int counted) {
    if (missing != 0 && counted != 0 && atomic_add(counters, missing) + missing < missing) atomic_inc(counters + 1);
}

// Where a column of the stream, which may be only part of the raw block's row, lies in that row.
long raw_column(long column, long raw_beam, long raw_pol, long pols, long channels) {
    if (raw_pol == channels && raw_beam == pols * channels) return column;
    const Division channel = divide_index(column, channels);
    const Division pol = divide_index(channel.quotient, pols);
    return pol.quotient * raw_beam + pol.remainder * raw_pol + channel.remainder;
}

// `raw_row`, `raw_beam` and `raw_pol` are the raw block's strides, in samples. Both kernels take the same arguments.
#define UNPACK_ARGUMENTS                                                                                       \
    global const uchar *raw, long first, long raw_row, long raw_beam, long raw_pol, long pols, long channels,  \
        long rows, long columns, global const float *levels, global ELEMENT *out, long out_offset, long pitch, \
        int log_width, global uint *counters, int counted

kernel void unpack_frames(UNPACK_ARGUMENTS) {
    const long i = get_global_id(0);
    if (i >= rows * columns) return;
    long index = i;
    if (raw_row != columns) {
        const Division place = divide_index(i, columns);
        index = place.quotient * raw_row + raw_column(place.remainder, raw_beam, raw_pol, pols, channels);
    }
    uint missing = 0;
    out[out_offset + i] = stored_sample(raw, first + index, levels, counters, &missing);
    count_missing(counters, missing, counted);
}

kernel void unpack_series(UNPACK_ARGUMENTS) {
    local ELEMENT slots[SUBMATRIX_SLOTS];
    const Submatrix submatrix = own_submatrix(columns, log_width);
    uint missing = 0;
#if ON_CPU
    const int height = (int)min(rows - submatrix.first_row, 1L << submatrix.log_height);
    const int width = (int)min(columns - submatrix.first_column, 1L << log_width);
    const bool dense = raw_pol == channels && raw_beam == pols * channels;
    // A run is the columns that are neighbours in the raw block too.
    for (int done = 0, run = 0; done < width; done += run) {
        const long column = submatrix.first_column + done;
        run = dense ? width : (int)min(channels - column % channels, (long)(width - done));
        const long start =
            first + submatrix.first_row * raw_row + raw_column(column, raw_beam, raw_pol, pols, channels);
        for (long row = 0; row < height; ++row) {
            local ELEMENT* line = slots + (row << log_width) + done;
            for (int i = 0; i < run; ++i)
                line[i] = stored_sample(raw, start + row * raw_row + i, levels, counters, &missing);
        }
    }
#else
    if (1 << log_width <= TRANSPOSE_GROUP) {
        // A work-item stays in one column, so its loads are independent and evenly spaced.
        const long column = submatrix.first_column + (get_local_id(0) & ((1 << log_width) - 1));
        const long row = submatrix.first_row + (get_local_id(0) >> log_width);
        const int rows_apart = TRANSPOSE_GROUP >> log_width;
        const int rows_left = column < columns ? (int)min(rows - row, (long)SUBMATRIX_SIZE) : 0;
        const long start = first + row * raw_row + raw_column(column, raw_beam, raw_pol, pols, channels);
#define SAMPLE(part) stored_sample(raw, start + (part) * (rows_apart * raw_row), levels, counters, &missing)
#define SLOT(part) slots[submatrix_slot(submatrix, (part)*TRANSPOSE_GROUP + get_local_id(0))]
        if (rows_left > (SUBMATRIX_SIZE / TRANSPOSE_GROUP - 1) * rows_apart) {
            // No test lies between these loads, so they can all be in flight at once.
            ELEMENT held[SUBMATRIX_SIZE / TRANSPOSE_GROUP];
#pragma unroll
            for (int part = 0; part < SUBMATRIX_SIZE / TRANSPOSE_GROUP; ++part) held[part] = SAMPLE(part);
#pragma unroll
            for (int part = 0; part < SUBMATRIX_SIZE / TRANSPOSE_GROUP; ++part) SLOT(part) = held[part];
        } else {
            for (int part = 0; part * rows_apart < rows_left; ++part) SLOT(part) = SAMPLE(part);
        }
    } else {
        for (int i = get_local_id(0); i < SUBMATRIX_SIZE; i += TRANSPOSE_GROUP) {
            const long row = submatrix.first_row + (i >> log_width);
            const long column = submatrix.first_column + (i & ((1 << log_width) - 1));
            if (row >= rows || column >= columns) continue;
            const long index = first + row * raw_row + raw_column(column, raw_beam, raw_pol, pols, channels);
            slots[submatrix_slot(submatrix, i)] = stored_sample(raw, index, levels, counters, &missing);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    count_missing(counters, missing, counted);
    store_transposed(submatrix, slots, out + out_offset, pitch, rows, columns);
}

// Fills a box of rows, beams, pols and channels with NaN, in a stream of `all_pols` by `all_channels`.
kernel void mark_missing(global ELEMENT* out, long out_offset, long row_stride, long column_stride, long all_pols,
                         long all_channels, long rows, long beams, long pols, long channels) {
    const Division channel = divide_index(get_global_id(0), channels);
    const Division pol = divide_index(channel.quotient, pols);
    const Division beam = divide_index(pol.quotient, beams);
    if (beam.quotient >= rows) return;
    const long column = (beam.remainder * all_pols + pol.remainder) * all_channels + channel.remainder;
    out[out_offset + beam.quotient * row_stride + column * column_stride] = (ELEMENT)(NAN);
}
