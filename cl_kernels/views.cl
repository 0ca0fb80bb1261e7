// Lets a kernel address the Views of src/stages/step.h by their rows' numbers in the whole stream.

// VIEW declares the five parameters that the host passes for one view, and PASS hands them on to a function.
#define VIEW(type, name) global type *name, long name##_offset, long name##_pitch, long name##_first, long name##_end
#define PASS(name) name, name##_offset, name##_pitch, name##_first, name##_end

#define IN_SERIES(name, line, row) name[name##_offset + (line)*name##_pitch + ((row)-name##_first)]
#define IN_FRAMES(name, row, element) name[name##_offset + ((row)-name##_first) * name##_pitch + (element)]
#define HOLDS(name, row) ((row) >= name##_first && (row) < name##_end)

// The row at which a series stops being valid. Dedispersion pads the end of each trial's series: `padded`, unless it is
// null, gives the number of such rows for each of `trials` series, and repeats for every beam.
long valid_end(long total_rows, global const int* padded, long trials, long line) {
    return padded == 0 ? total_rows : total_rows - padded[divide_index(line, trials).remainder];
}
