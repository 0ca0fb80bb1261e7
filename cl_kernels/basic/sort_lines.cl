// Sorts lines of any length in place, in chunks of 2^LOG_SIZE keys that a work-group holds, joined by steps in global
// memory. Every comparison puts the lower key first, so the padding to a power of two never moves and need not exist.
#include "bitonic.cl"

// Sorts each chunk, or with MERGING finishes the merge that `join_chunks` began. A group has CHUNKS of them.
kernel void sort_chunks(global Key* all, long lines, long length) {
    local Key shared[CHUNKS * BITONIC_SLOTS];
    local Key* slots = shared + get_local_id(0) / BITONIC_LANES * BITONIC_SLOTS;
    const int lane = get_local_id(0) % BITONIC_LANES;
    const Division chunk = divide_index(get_global_id(0) / BITONIC_LANES, ((length - 1) >> LOG_SIZE) + 1);
    const long first = chunk.remainder << LOG_SIZE;
    const int count = chunk.quotient < lines ? (int)min(length - first, 1L << LOG_SIZE) : 0;
    global Key* own = all + chunk.quotient * length + first;

#if MERGING
    for (int i = lane; i < 1 << LOG_SIZE; i += BITONIC_LANES) slots[bitonic_slot(i)] = i < count ? own[i] : LAST_KEY;
    bitonic_merge(slots, lane);
#else
    Key keys[BITONIC_EACH];
#pragma unroll
    for (int i = 0; i < BITONIC_EACH; ++i)
        keys[i] = i * BITONIC_LANES + lane < count ? own[i * BITONIC_LANES + lane] : LAST_KEY;
    bitonic_sort(keys, slots, lane);
#endif
    for (int i = lane; i < count; i += BITONIC_LANES) own[i] = slots[bitonic_slot(i)];
}

// A work-item orders one key whose index lacks `bit` with the key whose index differs by `mask`.
kernel void join_chunks(global Key* all, long lines, long length, long pairs, int bit, long mask) {
    const Division pair = divide_index(get_global_id(0), pairs);
    const long low = (pair.remainder >> bit << (bit + 1)) | (pair.remainder & ((1L << bit) - 1));
    if (pair.quotient >= lines || (low ^ mask) >= length) return;
    global Key* line = all + pair.quotient * length;
    Key a = line[low];
    Key b = line[low ^ mask];
    order_keys(&a, &b);
    line[low] = a;
    line[low ^ mask] = b;
}
