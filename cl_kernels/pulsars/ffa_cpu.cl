// The steps of ffa.cl for a work-group of one work-item, which uses vectors.

#define ROW_ITEMS 1
#define LANES 8
STATIC_ASSERT(PAD >= LANES, the_last_vector_fits);

// vload8 and vstore8, which some drivers do an element at a time.
typedef uint8 __attribute__((aligned(4))) loose_uint8;

void load_row(Task task, global const uint* from, int turn, local uint* row) {
    const int bins = task.bins;
    const uint total = from[bins] - from[0];
    for (int i = 0; i < bins - turn; ++i) row[i] = from[turn + i];
    for (int i = 0; i < turn; ++i) row[bins - turn + i] = from[i] + total;
    for (int i = 0; i < 2 * task.radix; ++i) row[bins + i] = row[i] + total;
}

// Where each row is read for profile `e`. This is LAG without its divisions; a quotient is never close enough to a
// whole number to be rounded wrongly.
void find_offsets(Task task, int e, int* offsets) {
    const float per_row = (2 * e + 1.0f) / task.radix;
    for (int j = 0; j < RADIX; ++j) offsets[j] = j * task.pitch + (int)(j * per_row + 0.501f);
}

// Makes profile `e`, and up to 7 values beyond its end. `to` is a macro's argument, since its address space varies.
#define JOIN(space, to)                                                    \
    {                                                                      \
        int offsets[RADIX];                                                \
        find_offsets(task, e, offsets);                                    \
        for (int i = 0; i <= task.bins; i += LANES) {                      \
            uint8 sum = 0;                                                 \
            _Pragma("unroll") for (int j = 0; j < RADIX; ++j) {            \
                if (j >= task.radix) break;                                \
                sum += *(local const loose_uint8*)(rows + offsets[j] + i); \
            }                                                              \
            *(space loose_uint8*)(to + i) = sum;                           \
        }                                                                  \
    }

void join_rows(Task task, local const uint* rows, global uint* to) {
    for (int e = 0; e < task.radix; ++e, to += global_pitch(task.bins)) {
        JOIN(global, to)
    }
}

void search_rows(Task task, local uint* rows, local const uint* biases, Finds finds) {
    uint profile[2 * MOST_BINS];
    for (int e = 0; e < task.radix; ++e) {
        JOIN(private, profile)
        const uint total = profile[task.bins] - profile[0];
        const int reach = widths[IS_TRIED(WIDTHS - 1, e) ? task.job->widths - 1 : 3] + LANES;
        for (int i = 1; i < reach; ++i) profile[task.bins + i] = profile[i] + total;
        for (int w = 0; w < task.job->widths; ++w) {
            if (!IS_TRIED(w, e)) continue;
            const uint* later = profile + widths[w];
            const uint bias = biases[w];
            uint8 signs = 0;
            for (int i = 0; i < task.bins; i += LANES) {
                signs |= *(const loose_uint8*)(later + i) - *(const loose_uint8*)(profile + i) + bias;
            }
            const uint4 four = signs.lo | signs.hi;
            if (((four.x | four.y | four.z | four.w) & SIGN_BITS) == 0) continue;
            for (int i = 0; i < task.bins; ++i) {
                const uint sums = later[i] - profile[i];
                if ((sums + bias) & SIGN_BITS) report(task, e, w, i, sums, finds);
            }
        }
    }
}
