// Access by absolute row to the Views that src/stages/step.h passes, five parameters each.

#define VIEW(type, name) global type *name, long name##_offset, long name##_pitch, long name##_first, long name##_end
#define PASS(name) name, name##_offset, name##_pitch, name##_first, name##_end

#define IN_SERIES(name, line, row) name[name##_offset + (line)*name##_pitch + ((row)-name##_first)]
#define IN_FRAMES(name, row, element) name[name##_offset + ((row)-name##_first) * name##_pitch + (element)]
#define HOLDS(name, row) ((row) >= name##_first && (row) < name##_end)

// Under `sample_grid`, a work-group owns this many rows of one line.
#define GROUP_ROWS 1024

// This work-item's share of them: `row`, and every SHARE_STEP-th after it, up to `end`.
typedef struct {
    long line;
    long row;
    long end;
} Share;

Share own_samples(long first, long end) {
    const Division place = divide_index(get_group_id(0), (end - first + GROUP_ROWS - 1) / GROUP_ROWS);
    const long start = first + place.remainder * GROUP_ROWS;
    const Share share = {place.quotient, start + get_local_id(0), min(start + GROUP_ROWS, end)};
    return share;
}

// A constant on a CPU, where `sample_grid` gives one work-item the whole run so that its loop vectorises.
#define SHARE_STEP (ON_CPU ? 1 : 128)

// Where a line's valid rows end: `spoilt`, unless it is null, gives the rows left out for each of `spoilt_lines` in
// turn.
long valid_end(long total_rows, global const int* spoilt, long spoilt_lines, long line) {
    return spoilt == 0 ? total_rows : total_rows - spoilt[divide_index(line, spoilt_lines).remainder];
}
