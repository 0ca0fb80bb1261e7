// The `sort` stage: each value and its index become one key, so that ties keep their order. The values are floats, or
// doubles with WIDE, or ints with INTEGERS. All are handled as bits, so a device needs no doubles for this.
#include "windows.cl"

#if WIDE
typedef ulong Bits;
typedef ulong2 Key;
#define SIGN (1UL << 63)
#define INFINITE 0x7FF0000000000000UL
#define MAKE_KEY(rank, index) (ulong2)(rank, index)
#define INDEX_OF(key) (int)(key).y
#else
typedef uint Bits;
typedef ulong Key;
#define SIGN (1U << 31)
#define INFINITE 0x7F800000U
#define MAKE_KEY(rank, index) upsample(rank, (uint)(index))
#define INDEX_OF(key) (int)(key)
#endif

// Returns bits that sort as the value does. A NaN comes last in either order, and +0 and -0 are equal.
Bits rank_of(Bits bits, int descending) {
    Bits rank = bits ^ SIGN;
    if (!INTEGERS) {
        if ((bits & ~SIGN) > INFINITE) return ~(Bits)0;
        rank = bits > SIGN ? ~bits : bits | SIGN;
    }
    return descending ? ~rank : rank;
}

kernel void make_keys(global const Bits* in, WINDOW_PARAMETERS, int descending, global Key* keys) {
    const Division place = divide_index(get_global_id(0), window);
    const Window line = window_at(place.quotient, WINDOW_ARGUMENTS);
    if (line.length == 0) return;
    keys[get_global_id(0)] = MAKE_KEY(rank_of(in[line.first + place.remainder * inner], descending), place.remainder);
}

kernel void write_ranks(global const Bits* in, WINDOW_PARAMETERS, global const Key* keys, long keep, global Bits* data,
                        long data_offset, global int* indices, long indices_offset) {
    const Division place = divide_index(get_global_id(0), keep);
    const Window line = window_at(place.quotient, WINDOW_ARGUMENTS);
    if (line.length == 0) return;
    const int index = INDEX_OF(keys[place.quotient * window + place.remainder]);
    const long at = line.result + place.remainder * out_step;
    data[data_offset + at] = in[line.first + index * inner];
    indices[indices_offset + at] = index;
}
