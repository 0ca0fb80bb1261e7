// A bitonic sort of 2^LOG_SIZE keys by BITONIC_LANES work-items, each of which holds BITONIC_EACH keys in registers.
// Compare-exchanges happen only between a work-item's own keys; local memory deals the keys out anew in between.
//
// Before including this, define LOG_SIZE, and optionally KEY_TYPE: 0 for `real` (the default; no NaN), 1 for ulong,
// 2 for ulong2 (x first). Every work-item of the group must make each call, with `lane` below BITONIC_LANES and a
// `slots` of BITONIC_SLOTS keys that its lanes share. Key i of the result is `slots[bitonic_slot(i)]`.

#ifndef KEY_TYPE
#define KEY_TYPE 0
#endif
#if KEY_TYPE == 1
typedef ulong Key;
#define LAST_KEY ULONG_MAX
#elif KEY_TYPE == 2
typedef ulong2 Key;
#define LAST_KEY ((ulong2)(ULONG_MAX))
#else
typedef real Key;
#define LAST_KEY INFINITY
#endif

#if KEY_TYPE == 2
#define BITONIC_MOST_BITS 3
#elif KEY_TYPE == 1 || DOUBLE
#define BITONIC_MOST_BITS 4
#else
#define BITONIC_MOST_BITS 5
#endif
#define BITONIC_BITS (LOG_SIZE < BITONIC_MOST_BITS ? LOG_SIZE : BITONIC_MOST_BITS)
#define BITONIC_EACH (1 << BITONIC_BITS)
#define BITONIC_LANES (1 << (LOG_SIZE - BITONIC_BITS))
#define BITONIC_SLOTS ((1 << LOG_SIZE) + BITONIC_LANES)
#define BITONIC_INLINE static inline __attribute__((always_inline))

// One slot of padding for each lane keeps lanes in different banks.
BITONIC_INLINE int bitonic_slot(int index) {
    return index + (index >> BITONIC_BITS);
}

BITONIC_INLINE void order_keys(Key* low, Key* high) {
    const Key a = *low;
    const Key b = *high;
#if KEY_TYPE == 2
    const bool swap = b.x < a.x || (b.x == a.x && b.y < a.y);
    *low = swap ? b : a;
    *high = swap ? a : b;
#elif KEY_TYPE == 1
    // With min and max here, Intel's compiler for CPUs crashes when it writes AVX-512.
    *low = a < b ? a : b;
    *high = a < b ? b : a;
#else
    *low = fmin(a, b);
    *high = fmax(a, b);
#endif
}

// Where `reverse`, turns the keys into ones that sort the other way, and back when done again.
BITONIC_INLINE void reverse_keys(Key* keys, bool reverse) {
#pragma unroll
    for (int i = 0; i < BITONIC_EACH; ++i) {
#if KEY_TYPE == 0
        keys[i] *= reverse ? -1.0f : 1.0f;
#else
        keys[i] ^= (Key)(reverse ? ULONG_MAX : 0UL);
#endif
    }
}

// Orders each key with the one whose index differs by `mask`, whose highest bit is `bit`.
BITONIC_INLINE void order_pairs(Key* keys, int bit, int mask) {
#pragma unroll
    for (int i = 0; i < BITONIC_EACH; ++i) {
        if ((i >> bit & 1) == 0) order_keys(&keys[i], &keys[i ^ mask]);
    }
}

// The merge steps of a work-item's lowest `bits` bits.
BITONIC_INLINE void merge_own_keys(Key* keys, int bits) {
#pragma unroll
    for (int bit = BITONIC_BITS - 1; bit >= 0; --bit) {
        if (bit < bits) order_pairs(keys, bit, 1 << bit);
    }
}

// In the deal at `shift`, a work-item holds the keys whose indices differ only in the BITONIC_BITS bits from `shift`
// up.
BITONIC_INLINE local Key* first_dealt(local Key* slots, int lane, int shift) {
    return slots + bitonic_slot((lane >> shift << (shift + BITONIC_BITS)) | (lane & ((1 << shift) - 1)));
}

BITONIC_INLINE void put_keys(const Key* keys, local Key* slots, int lane, int shift) {
    local Key* first = first_dealt(slots, lane, shift);
#pragma unroll
    for (int i = 0; i < BITONIC_EACH; ++i) first[bitonic_slot(i << shift)] = keys[i];
}

BITONIC_INLINE void take_keys(Key* keys, local Key* slots, int lane, int shift) {
    local const Key* first = first_dealt(slots, lane, shift);
#pragma unroll
    for (int i = 0; i < BITONIC_EACH; ++i) keys[i] = first[bitonic_slot(i << shift)];
}

// The steps for the bits from `low` up of a merge of `bits` bits, from `slots` and back.
BITONIC_INLINE void merge_high_bits(Key* keys, local Key* slots, int lane, int low, int bits) {
    const int shift = low < LOG_SIZE - BITONIC_BITS ? low : LOG_SIZE - BITONIC_BITS;
    take_keys(keys, slots, lane, shift);
#pragma unroll
    for (int bit = BITONIC_BITS - 1; bit >= low - shift; --bit) {
        if (shift + bit < bits) order_pairs(keys, bit, 1 << bit);
    }
    put_keys(keys, slots, lane, shift);
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Sorts each bitonic run of 2^bits keys in `slots`, and leaves them in `keys`: the lane's BITONIC_EACH in a row.
BITONIC_INLINE void merge_runs(Key* keys, local Key* slots, int lane, int bits) {
    barrier(CLK_LOCAL_MEM_FENCE);
#if LOG_SIZE > 3 * BITONIC_BITS
    merge_high_bits(keys, slots, lane, 3 * BITONIC_BITS, bits);
#endif
#if LOG_SIZE > 2 * BITONIC_BITS
    if (ON_CPU || bits > 2 * BITONIC_BITS) merge_high_bits(keys, slots, lane, 2 * BITONIC_BITS, bits);
#endif
#if LOG_SIZE > BITONIC_BITS
    merge_high_bits(keys, slots, lane, BITONIC_BITS, bits);
#endif
    take_keys(keys, slots, lane, 0);
    merge_own_keys(keys, BITONIC_BITS);
}

// Sorts the keys that the lanes hold, in any order, in `keys`. Pad with LAST_KEY.
BITONIC_INLINE void bitonic_sort(Key* keys, local Key* slots, int lane) {
    // Every other run is to fall. It is sorted as reversed keys, so that all lanes do the same.
    reverse_keys(keys, lane & 1);
#pragma unroll
    for (int bit = 0; bit < BITONIC_BITS; ++bit) {
        order_pairs(keys, bit, (2 << bit) - 1);
        merge_own_keys(keys, bit);
    }
#pragma unroll 1
    for (int level = 0; level < LOG_SIZE - BITONIC_BITS; ++level) {
        reverse_keys(keys, (lane >> level ^ lane >> (level + 1)) & 1);
        put_keys(keys, slots, lane, 0);
        merge_runs(keys, slots, lane, BITONIC_BITS + level + 1);
    }
    put_keys(keys, slots, lane, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Sorts the keys in `slots`, which rise and then fall, or are a rotation of that.
BITONIC_INLINE void bitonic_merge(local Key* slots, int lane) {
    Key keys[BITONIC_EACH];
    merge_runs(keys, slots, lane, LOG_SIZE);
    put_keys(keys, slots, lane, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
}
