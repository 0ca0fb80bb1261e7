// A transposition through local memory, so that reads and writes are both contiguous. A work-group owns one
// submatrix of SUBMATRIX_BYTES, 2^log_width columns wide; `transpose_grid` on the host chooses the shape. ELEMENT is
// the type moved. On a CPU the group is one work-item, whose loops become vector instructions.

#include "lanes.cl"

#define SUBMATRIX_SIZE (SUBMATRIX_BYTES / (int)sizeof(ELEMENT))
// One slot of padding after every 32 keeps a column's elements in different banks.
#define SUBMATRIX_SLOTS (SUBMATRIX_SIZE + SUBMATRIX_SIZE / 32)

typedef struct {
    long first_row;
    long first_column;
    int log_width;
    int log_height;
} Submatrix;

Submatrix own_submatrix(long columns, int log_width) {
    Submatrix submatrix;
    submatrix.log_width = log_width;
    submatrix.log_height = 31 - clz(SUBMATRIX_SIZE) - log_width;
    const Division place = divide_index(get_group_id(0), ((columns - 1) >> log_width) + 1);
    submatrix.first_row = place.quotient << submatrix.log_height;
    submatrix.first_column = place.remainder << log_width;
    return submatrix;
}

#if ON_CPU
// Writes the submatrix's columns as lines of `out`, `pitch` apart. Its rows lie end to end in `slots`.
void store_transposed(Submatrix submatrix, local const ELEMENT* slots, global ELEMENT* out, long pitch, long rows,
                      long columns) {
    const int height = (int)min(rows - submatrix.first_row, 1L << submatrix.log_height);
    const int width = (int)min(columns - submatrix.first_column, 1L << submatrix.log_width);
    const int square_rows = sizeof(ELEMENT) == sizeof(float) ? height / LANES * LANES : 0;
    const int square_columns = width / LANES * LANES;
    out += submatrix.first_column * pitch + submatrix.first_row;
    for (int column = 0; column < square_columns; column += LANES) {
        for (int row = 0; row < square_rows; row += LANES) {
            float8 square[LANES];
#pragma unroll
            for (int i = 0; i < LANES; ++i)
                square[i] = *(local const loose_float8*)(slots + ((row + i) << submatrix.log_width) + column);
            transpose_lanes(square);
#pragma unroll
            for (int i = 0; i < LANES; ++i) *(global loose_float8*)(out + (column + i) * pitch + row) = square[i];
        }
    }
    for (int column = 0; column < width; ++column) {
        for (int row = column < square_columns ? square_rows : 0; row < height; ++row) {
            out[column * pitch + row] = slots[(row << submatrix.log_width) + column];
        }
    }
}
#else
// Where element i of the submatrix, counted along its rows, is kept.
int submatrix_slot(Submatrix submatrix, int i) {
    return i + (i >> max(submatrix.log_width, 5));
}

// Writes the submatrix's columns as lines of `out`, `pitch` apart.
void store_transposed(Submatrix submatrix, local const ELEMENT* slots, global ELEMENT* out, long pitch, long rows,
                      long columns) {
    const int height = (int)min(rows - submatrix.first_row, (long)SUBMATRIX_SIZE);
    const int width = (int)min(columns - submatrix.first_column, (long)SUBMATRIX_SIZE);
    out += submatrix.first_column * pitch + submatrix.first_row;
#pragma unroll
    for (int part = 0; part < SUBMATRIX_SIZE; part += TRANSPOSE_GROUP) {
        const int i = part + get_local_id(0);
        const int row = i & ((1 << submatrix.log_height) - 1);
        const int column = i >> submatrix.log_height;
        if (row < height && column < width)
            out[column * pitch + row] = slots[submatrix_slot(submatrix, (row << submatrix.log_width) + column)];
    }
}
#endif
