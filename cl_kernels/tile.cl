// A transposition through local memory, so that reads and writes are both contiguous. A work-group of 256 owns one
// tile of 16 KiB, 2^log_width columns wide; `tile_grid` on the host chooses the shape. ELEMENT is the type moved.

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
