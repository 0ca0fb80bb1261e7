// For kernels that work on a CPU's vectors of eight floats.

#define LANES 8

// vload8 and vstore8, which some drivers do an element at a time.
typedef float8 __attribute__((aligned(4))) loose_float8;

__attribute__((always_inline)) void transpose_lanes(float8* rows) {
#pragma unroll
    for (int round = 0; round < 3; ++round) {
        float8 next[LANES];
#pragma unroll
        for (int i = 0; i < LANES / 2; ++i) {
            const float8 a = rows[2 * i];
            const float8 b = rows[2 * i + 1];
            // The first two rounds stay within halves of vectors, which is faster.
            next[i] = round < 2 ? (float8)(a.s02, b.s02, a.s46, b.s46) : (float8)(a.lo, b.lo);
            next[i + LANES / 2] = round < 2 ? (float8)(a.s13, b.s13, a.s57, b.s57) : (float8)(a.hi, b.hi);
        }
#pragma unroll
        for (int i = 0; i < LANES; ++i) rows[i] = next[i];
    }
}
