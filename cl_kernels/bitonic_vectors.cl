// The bitonic sort for a CPU: one work-item sorts 2^LOG_SIZE floats (at least 64, no NaN) held as vectors of 8.
// Key i is in lane i / VECTORS of vector i % VECTORS, so that most steps compare whole vectors.

#define LOG_VECTORS (LOG_SIZE - 3)
#define VECTORS (1 << LOG_VECTORS)
#define VECTOR_INLINE static inline __attribute__((always_inline))

// These compile to single instructions; fmin and fmax also look for NaN.
#define LOWER(a, b) ((a) < (b) ? (a) : (b))
#define HIGHER(a, b) ((a) > (b) ? (a) : (b))

VECTOR_INLINE int vector_slot(int index) {
    return (index & (VECTORS - 1)) * 8 + (index >> LOG_VECTORS);
}

VECTOR_INLINE void order_vectors(float8* low, float8* high) {
    const float8 a = *low;
    const float8 b = *high;
    *low = LOWER(a, b);
    *high = HIGHER(a, b);
}

// The merge steps for `steps` bits from `low` up, in registers. With `mirrored`, the first step compares the halves of
// each run in opposite orders, which makes two rising halves a bitonic whole.
VECTOR_INLINE void merge_steps(float8* keys, int low, int steps, bool mirrored) {
    const int count = 1 << steps;
    const int stride = 1 << low;
    for (int run = 0; run < VECTORS; run += count << low) {
        for (int first = 0; first < stride; ++first) {
            float8* lower = keys + run + first;
            float8* upper = mirrored ? keys + run + stride - 1 - first : lower;
            float8 held[8];
            // The loops' bounds are literal, since they are unrolled before `steps` is known.
#pragma unroll
            for (int i = 0; i < 8; ++i) {
                if (i < count) held[i] = (i < count / 2 ? lower : upper)[i * stride];
            }
#pragma unroll
            for (int bit = 2; bit >= 0; --bit) {
                const int partner = mirrored && bit == steps - 1 ? count - 1 : 1 << bit;
#pragma unroll
                for (int i = 0; i < 8; ++i) {
                    if (bit < steps && i < count && (i >> bit & 1) == 0) order_vectors(&held[i], &held[i ^ partner]);
                }
            }
#pragma unroll
            for (int i = 0; i < 8; ++i) {
                if (i < count) (i < count / 2 ? lower : upper)[i * stride] = held[i];
            }
        }
    }
}

// The steps for all `bits` below, three at a time.
__attribute__((noinline)) static void merge_vectors(float8* keys, int bits, bool mirrored) {
    const int steps = (bits - 1) % 3 + 1;
    if (mirrored && steps == 1) merge_steps(keys, bits - 1, 1, true);
    if (mirrored && steps == 2) merge_steps(keys, bits - 2, 2, true);
    if (mirrored && steps == 3) merge_steps(keys, bits - 3, 3, true);
    if (!mirrored) merge_steps(keys, bits - (LOG_VECTORS - 1) % 3 - 1, (LOG_VECTORS - 1) % 3 + 1, false);
    for (int low = bits - steps - 3; low >= 0; low -= 3) merge_steps(keys, low, 3, false);
}

VECTOR_INLINE float8 swap_lanes(float8 keys, int mask) {
    return mask == 1 ? keys.s10325476 : mask == 2 ? keys.s23016745 : mask == 3 ? keys.s32107654 : keys.s76543210;
}

// Each lane keeps the lower of the two, or the higher where its `bit` is set.
VECTOR_INLINE float8 keep_own(float8 own, float8 other, int bit) {
    return ((int8)(0, 1, 2, 3, 4, 5, 6, 7) >> bit & 1) != 0 ? HIGHER(own, other) : LOWER(own, other);
}

VECTOR_INLINE void sort_vectors(float8* keys) {
    for (int bits = 1; bits <= LOG_VECTORS; ++bits) merge_vectors(keys, bits, true);
#pragma unroll
    for (int top = 0; top < 3; ++top) {
        for (int i = 0; i < VECTORS / 2; ++i) {
            const float8 front = keys[i];
            const float8 back = keys[VECTORS - 1 - i];
            float8 a = keep_own(front, swap_lanes(back, (2 << top) - 1), top);
            float8 b = keep_own(back, swap_lanes(front, (2 << top) - 1), top);
#pragma unroll
            for (int bit = 1; bit >= 0; --bit) {
                if (bit >= top) continue;
                a = keep_own(a, swap_lanes(a, 1 << bit), bit);
                b = keep_own(b, swap_lanes(b, 1 << bit), bit);
            }
            keys[i] = a;
            keys[VECTORS - 1 - i] = b;
        }
        merge_vectors(keys, LOG_VECTORS, false);
    }
}
