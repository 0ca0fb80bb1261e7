// The steps of ffa.cl for a work-group whose work-items each take one bin of all the profiles.

// So many work-items load one row, and each has so many loads under way at once.
#define ROW_ITEMS 32
#define LOADS 4

void load_row(Task task, global const uint* from, int turn, local uint* row) {
    const int bins = task.bins;
    const uint total = from[bins] - from[0];
    for (int first = get_local_id(0) % ROW_ITEMS; first < bins; first += LOADS * ROW_ITEMS) {
        uint values[LOADS];
#pragma unroll
        for (int k = 0; k < LOADS; ++k) values[k] = first + k * ROW_ITEMS < bins ? from[first + k * ROW_ITEMS] : 0;
#pragma unroll
        for (int k = 0; k < LOADS; ++k) {
            const int bin = first + k * ROW_ITEMS;
            if (bin >= bins) break;
            const int i = bin - turn + (bin < turn ? bins : 0);
            const uint value = values[k] + (bin < turn ? total : 0);
            row[i] = value;
            if (i < 2 * task.radix) row[bins + i] = value + total;
        }
    }
}

// Runs `BODY(radix)` with a constant, so that the lags are constants too and the compiler loads each value only once.
#define RADIX_CASE(BODY, radix) \
    case radix:                 \
        BODY(radix) break;
#define RADIX_CASES(BODY, a, b, c) RADIX_CASE(BODY, a) RADIX_CASE(BODY, b) RADIX_CASE(BODY, c)
#define WITH_RADIX(BODY)              \
    switch (task.radix) {             \
        RADIX_CASES(BODY, 2, 3, 4)    \
        RADIX_CASES(BODY, 5, 6, 7)    \
        RADIX_CASES(BODY, 8, 9, 10)   \
        RADIX_CASES(BODY, 11, 12, 13) \
        RADIX_CASES(BODY, 14, 15, 16) \
    }
STATIC_ASSERT(RADIX == 16, every_radix_has_a_case);

// Makes `sums`, one value of each of the task's new profiles, from the rows `at` that value.
#define JOIN(radix)                                                                                           \
    _Pragma("unroll") for (int e = 0; e < radix; ++e) sums[e] = at[0];                                        \
    _Pragma("unroll") for (int j = 1; j < radix; ++j) {                                                       \
        _Pragma("unroll") for (int e = 0; e < radix; ++e) sums[e] += (at + j * task.pitch)[LAG(j, e, radix)]; \
    }

#define JOIN_AND_STORE(radix)                                                                            \
    for (int i = get_local_id(0); i <= task.bins; i += GROUP) {                                          \
        local const uint* at = rows + i;                                                                 \
        uint sums[radix];                                                                                \
        JOIN(radix)                                                                                      \
        _Pragma("unroll") for (int e = 0; e < radix; ++e) to[e * global_pitch(task.bins) + i] = sums[e]; \
    }

void join_rows(Task task, local const uint* rows, global uint* to) {
    WITH_RADIX(JOIN_AND_STORE)
}

// Sets bit w of `passing` if a boxcar of that width which starts at bin `i` of any profile may pass the threshold.
#define TRY_BOXCARS(radix)                                                                      \
    {                                                                                           \
        uint starts[radix];                                                                     \
        _Pragma("unroll") for (int e = 0; e < radix; ++e) starts[e] = rows[e * task.pitch + i]; \
        _Pragma("unroll") for (int w = 0; w < WIDTHS; ++w) {                                    \
            if (w >= tried) break;                                                              \
            const bool wraps = i + widths[w] > task.bins;                                       \
            local const uint* ends = rows + i + widths[w] - (wraps ? task.bins : 0);            \
            const uint bias = biases[w] + (wraps ? total : 0);                                  \
            uint signs = 0;                                                                     \
            _Pragma("unroll") for (int e = 0; e < radix; ++e) {                                 \
                if (IS_TRIED(w, e)) signs |= ends[e * task.pitch] - starts[e] + bias;           \
            }                                                                                   \
            if (signs & SIGN_BITS) passing |= 1 << w;                                           \
        }                                                                                       \
    }

void search_rows(Task task, local uint* rows, local const uint* biases, Finds finds) {
    // A new value needs only old ones at and after its own place, so the profiles can be replaced from their start.
    for (int first = 0; first <= task.bins; first += GROUP) {
        const int i = first + get_local_id(0);
        local uint* at = rows + i;
        uint sums[RADIX];
        if (i <= task.bins) WITH_RADIX(JOIN)
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int e = 0; e < RADIX; ++e) {
            if (e < task.radix && i <= task.bins) at[e * task.pitch] = sums[e];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint total = rows[task.bins] - rows[0];
    const int tried = task.job->widths;
    for (int i = get_local_id(0); i < task.bins; i += GROUP) {
        uint passing = 0;
        WITH_RADIX(TRY_BOXCARS)
        while (passing != 0) {
            const int w = 31 - clz(passing);
            passing ^= 1 << w;
            const bool wraps = i + widths[w] > task.bins;
            for (int e = 0; e < task.radix; ++e) {
                local const uint* start = rows + e * task.pitch + i;
                const uint sums = start[widths[w] - (wraps ? task.bins : 0)] + (wraps ? total : 0) - start[0];
                if (IS_TRIED(w, e) && ((sums + biases[w]) & SIGN_BITS)) report(task, e, w, i, sums, finds);
            }
        }
    }
}
