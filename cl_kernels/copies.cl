// Rearrangements of arrays of ELEMENT; see src/compute/copies.h.

#include "tile.cl"

kernel void copy_box(global const ELEMENT* from, long from_offset, long from_outer, long from_middle,
                     global ELEMENT* to, long to_offset, long to_outer, long to_middle, long outer, long middle,
                     long run) {
    const Division line = divide_index(get_global_id(0), run);
    const Division place = divide_index(line.quotient, middle);
    if (place.quotient >= outer) return;
    to[to_offset + place.quotient * to_outer + place.remainder * to_middle + line.remainder] =
        from[from_offset + place.quotient * from_outer + place.remainder * from_middle + line.remainder];
}

kernel void transpose(global const ELEMENT* from, long from_offset, long from_pitch, global ELEMENT* to, long to_offset,
                      long to_pitch, long rows, long columns, int log_width) {
    local ELEMENT slots[TILE_SLOTS];
    const Tile tile = this_tile(columns, log_width);
#if ON_CPU
    const int width = (int)min(columns - tile.first_column, 1L << log_width);
    from += from_offset + tile.first_row * from_pitch + tile.first_column;
    for (long row = 0; row < min(rows - tile.first_row, 1L << tile.log_height); ++row) {
        for (int i = 0; i < width; ++i) slots[(row << log_width) + i] = from[row * from_pitch + i];
    }
#else
#pragma unroll
    for (int part = 0; part < TILE_SIZE; part += 256) {
        const int i = part + get_local_id(0);
        const long row = tile.first_row + (i >> log_width);
        const long column = tile.first_column + (i & ((1 << log_width) - 1));
        if (row < rows && column < columns) slots[tile_slot(tile, i)] = from[from_offset + row * from_pitch + column];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    store_tile_transposed(tile, slots, to + to_offset, to_pitch, rows, columns);
}

// A work-item owns the runs of one line that are `shift` apart, so source and target may overlap. A line has `owners`,
// and a run is `run` elements: one, except on a CPU.
kernel void move_to_front(global ELEMENT* data, long lines, long pitch, long owners, long run, long shift, long count) {
    const Division place = divide_index(get_global_id(0), owners);
    if (place.quotient >= lines) return;
    data += place.quotient * pitch;
    const long first = place.remainder * run;
    for (long start = first; start < count; start += shift) {
        const long end = ON_CPU ? min(start + min(run, shift - first), count) : start + 1;
        for (long i = start; i < end; ++i) data[i] = data[i + shift];
    }
}
