// A transposition through local memory, so that reads and writes are both contiguous. A work-group of 256 owns one
// tile of 16 KiB, 2^log_width columns wide; `tile_grid` on the host chooses the shape. ELEMENT is the type moved.
// On a CPU the group is one work-item, whose loops become vector instructions.

#include "lanes.cl"

#define TILE_SIZE (16384 / (int)sizeof(ELEMENT))
// One slot of padding after every 32 keeps a column's elements in different banks.
#define TILE_SLOTS (TILE_SIZE + TILE_SIZE / 32)

typedef struct {
    long first_row;
    long first_column;
    int log_width;
    int log_height;
} Tile;

Tile this_tile(long columns, int log_width) {
    Tile tile;
    tile.log_width = log_width;
    tile.log_height = 31 - clz(TILE_SIZE) - log_width;
    const Division place = divide_index(get_group_id(0), ((columns - 1) >> log_width) + 1);
    tile.first_row = place.quotient << tile.log_height;
    tile.first_column = place.remainder << log_width;
    return tile;
}

#if ON_CPU
// Writes the tile's columns as lines of `out`, `pitch` apart. Its rows lie end to end in `slots`.
void store_tile_transposed(Tile tile, local const ELEMENT* slots, global ELEMENT* out, long pitch, long rows,
                           long columns) {
    const int height = (int)min(rows - tile.first_row, 1L << tile.log_height);
    const int width = (int)min(columns - tile.first_column, 1L << tile.log_width);
    const int square_rows = sizeof(ELEMENT) == sizeof(float) ? height / LANES * LANES : 0;
    const int square_columns = width / LANES * LANES;
    out += tile.first_column * pitch + tile.first_row;
    for (int column = 0; column < square_columns; column += LANES) {
        for (int row = 0; row < square_rows; row += LANES) {
            float8 square[LANES];
#pragma unroll
            for (int i = 0; i < LANES; ++i)
                square[i] = *(local const loose_float8*)(slots + ((row + i) << tile.log_width) + column);
            transpose_lanes(square);
#pragma unroll
            for (int i = 0; i < LANES; ++i) *(global loose_float8*)(out + (column + i) * pitch + row) = square[i];
        }
    }
    for (int column = 0; column < width; ++column) {
        for (int row = column < square_columns ? square_rows : 0; row < height; ++row) {
            out[column * pitch + row] = slots[(row << tile.log_width) + column];
        }
    }
}
#else
// Where element i of the tile, counted along its rows, is kept.
int tile_slot(Tile tile, int i) {
    return i + (i >> max(tile.log_width, 5));
}

// Writes the tile's columns as lines of `out`, `pitch` apart.
void store_tile_transposed(Tile tile, local const ELEMENT* slots, global ELEMENT* out, long pitch, long rows,
                           long columns) {
    const int height = (int)min(rows - tile.first_row, (long)TILE_SIZE);
    const int width = (int)min(columns - tile.first_column, (long)TILE_SIZE);
    out += tile.first_column * pitch + tile.first_row;
#pragma unroll
    for (int part = 0; part < TILE_SIZE; part += 256) {
        const int i = part + get_local_id(0);
        const int row = i & ((1 << tile.log_height) - 1);
        const int column = i >> tile.log_height;
        if (row < height && column < width)
            out[column * pitch + row] = slots[tile_slot(tile, (row << tile.log_width) + column)];
    }
}
#endif
