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
    // A place outside the matrix repeats its edge. With no test between them, all the loads are in flight at once.
    const int last_row = (int)min(rows - tile.first_row, (long)TILE_SIZE) - 1;
    const int last_column = (int)min(columns - tile.first_column, (long)TILE_SIZE) - 1;
    from += from_offset + tile.first_row * from_pitch + tile.first_column;
#pragma unroll
    for (int part = 0; part < TILE_SIZE; part += 256) {
        const int i = part + get_local_id(0);
        slots[tile_slot(tile, i)] =
            from[min(i >> log_width, last_row) * from_pitch + min(i & ((1 << log_width) - 1), last_column)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    store_tile_transposed(tile, slots, to + to_offset, to_pitch, rows, columns);
}

#define MOVED_RUN 2048

// A work-group owns the runs of one line that are `shift` apart, and a work-item the same places in each, so source and
// target may overlap. A line has `owners` groups.
kernel void move_to_front(global ELEMENT* data, long pitch, long owners, long shift, long count) {
    const Division place = divide_index(get_group_id(0), owners);
    const long first = place.remainder * MOVED_RUN;
    for (long start = first; start < count; start += shift) {
        global ELEMENT* run = data + place.quotient * pitch + start;
        const int length = (int)min(min(count - start, shift - first), (long)MOVED_RUN);
#if ON_CPU
        for (int i = 0; i < length; ++i) run[i] = run[i + shift];
#else
        const int item = get_local_id(0);
        ELEMENT held[MOVED_RUN / 256];
#pragma unroll
        for (int i = 0; i < MOVED_RUN; i += 256) held[i / 256] = item + i < length ? run[item + i + shift] : (ELEMENT)0;
#pragma unroll
        for (int i = 0; i < MOVED_RUN; i += 256) {
            if (item + i < length) run[item + i] = held[i / 256];
        }
#endif
    }
}
