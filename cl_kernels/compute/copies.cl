// Rearrangements of arrays of ELEMENT; see src/compute/copies.h.

#include "transpose.cl"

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
    local ELEMENT slots[SUBMATRIX_SLOTS];
    const Submatrix submatrix = own_submatrix(columns, log_width);
#if ON_CPU
    const int width = (int)min(columns - submatrix.first_column, 1L << log_width);
    from += from_offset + submatrix.first_row * from_pitch + submatrix.first_column;
    for (long row = 0; row < min(rows - submatrix.first_row, 1L << submatrix.log_height); ++row) {
        for (int i = 0; i < width; ++i) slots[(row << log_width) + i] = from[row * from_pitch + i];
    }
#else
    // A place outside the matrix reads its edge instead. So no test lies between the loads, and all can be in flight at
    // once.
    const int last_row = (int)min(rows - submatrix.first_row, (long)SUBMATRIX_SIZE) - 1;
    const int last_column = (int)min(columns - submatrix.first_column, (long)SUBMATRIX_SIZE) - 1;
    from += from_offset + submatrix.first_row * from_pitch + submatrix.first_column;
#pragma unroll
    for (int part = 0; part < SUBMATRIX_SIZE; part += TRANSPOSE_GROUP) {
        const int i = part + get_local_id(0);
        slots[submatrix_slot(submatrix, i)] =
            from[min(i >> log_width, last_row) * from_pitch + min(i & ((1 << log_width) - 1), last_column)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    store_transposed(submatrix, slots, to + to_offset, to_pitch, rows, columns);
}

// Moves `count` elements of each line forward by `shift`. A work-group owns the runs of one line that are `shift`
// apart, and a work-item owns the same places in each of them. No work-item therefore writes what another has yet to
// read, and the source and the target may overlap. Each line has `owners` work-groups.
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
        ELEMENT held[MOVED_RUN / MOVE_GROUP];
#pragma unroll
        for (int i = 0; i < MOVED_RUN; i += MOVE_GROUP)
            held[i / MOVE_GROUP] = item + i < length ? run[item + i + shift] : (ELEMENT)0;
#pragma unroll
        for (int i = 0; i < MOVED_RUN; i += MOVE_GROUP) {
            if (item + i < length) run[item + i] = held[i / MOVE_GROUP];
        }
#endif
    }
}
