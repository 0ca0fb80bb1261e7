// Statistics of windows. LANES work-items share a window, and a work-group has WINDOWS of them. SORTING is set where
// order statistics are wanted. With SORT_IN_LANES those work-items sort the window together, with SORT_IN_VECTORS one
// work-item of a CPU sorts it, and otherwise it is too long for either and was sorted beforehand. MOMENTS, PLACES and
// CLIPPING turn on the passes that those metrics need.
#include "windows.cl"

#if DOUBLE
typedef double4 real4;
#else
typedef float4 real4;
#endif
#include "moments.cl"

#if SORT_IN_LANES
#include "bitonic.cl"
typedef local const real* Sorted;
#define NTH(sorted, n) (sorted)[bitonic_slot(n)]
#elif SORT_IN_VECTORS
#include "bitonic_vectors.cl"
typedef const float* Sorted;
#define NTH(sorted, n) (sorted)[vector_slot(n)]
#else
typedef global const real* Sorted;
#define NTH(sorted, n) (sorted)[n]
#endif

// A code from PERCENTILE up is a percentile: the amount above PERCENTILE is its share of the samples, out of
// WHOLE_SHARE.
enum { METRICS, PERCENTILE };

// Interpolates as NumPy does. The position is worked out in integers, so that it is exact in long windows.
INLINE real percentile_of(Sorted sorted, int count, int share) {
    const ulong position = (ulong)share * (uint)(count - 1);
    const int below = (int)(position / WHOLE_SHARE);
    const real part = (real)(int)(position - (ulong)below * WHOLE_SHARE) / WHOLE_SHARE;
    const real low = NTH(sorted, below);
    const real high = NTH(sorted, min(below + 1, count - 1));
    if (part == 0 || low == high) return low;
    if (isinf(high - low)) return low * (1 - part) + high * part;
    return part < 0.5f ? low + (high - low) * part : high - (high - low) * (1 - part);
}

// The median absolute deviation. The half of the samples nearest the median are a run of the sorted window, which a
// binary search finds; no second sort is needed. Distances are taken from the lower middle sample, since the median
// itself may not be a float.
INLINE real mad_of(Sorted sorted, int count) {
    const int last = (count - 1) / 2;
    const real middle = NTH(sorted, last);
    const real half_gap = NTH(sorted, count / 2) / 2 - middle / 2;
#define ABOVE(n) (NTH(sorted, n) - middle - half_gap)
    int first = 0;
    for (int end = count - last - 1; first < end;) {
        const int tried = first + (end - first) / 2;
        const bool further = -ABOVE(tried) > ABOVE(tried + last + 1);
        first = further ? tried + 1 : first;
        end = further ? end : tried;
    }
    const real distance = fmax(fabs(ABOVE(first)), fabs(ABOVE(first + last)));
    if (count % 2 == 1) return distance;
    const real before = first > 0 ? fabs(ABOVE(first - 1)) : INFINITY;
    const real after = first + last + 1 < count ? fabs(ABOVE(first + last + 1)) : INFINITY;
    return distance / 2 + fmin(before, after) / 2;
}

INLINE Values as_key(Values value) {
    return value == value ? value : (Values)(INFINITY);
}

// Metric m of a window goes to `out[m * results + window.result]`.
kernel void metrics(global const real* in, WINDOW_PARAMETERS, global const real* presorted, constant int* metrics,
                    int metric_count, float clip, global real* out, long results, global uint* flags, long flag) {
    local real4 shared[VECTORISED ? 1 : WINDOWS * LANES];
    const int lane = get_local_id(0) % LANES;
    const long number = get_global_id(0) / LANES;
    const Window own = window_at(number, WINDOW_ARGUMENTS);
    const Samples samples = {in + own.first, inner, own.length, lane,
                             shared + (VECTORISED ? 0 : get_local_id(0) - lane)};

#if SORT_IN_LANES
    local real all_slots[WINDOWS * BITONIC_SLOTS];
    local real* sorted = all_slots + get_local_id(0) / LANES * BITONIC_SLOTS;
    real keys[BITONIC_EACH];
#pragma unroll
    for (int i = 0; i < BITONIC_EACH; ++i)
        keys[i] = i * LANES + lane < own.length ? sample_at(samples, i * LANES + lane) : NAN;
#pragma unroll
    for (int i = 0; i < BITONIC_EACH; ++i) keys[i] = as_key(keys[i]);
    bitonic_sort(keys, sorted, lane);
#elif SORT_IN_VECTORS
    float8 keys[VECTORS];
    for (int i = 0; i < VECTORS; ++i)
        keys[i] = i * 8 < own.length ? as_key(sample_at(samples, i * 8)) : (float8)(INFINITY);
    sort_vectors(keys);
    const Sorted sorted = (Sorted)keys;
#else
    const Sorted sorted = presorted + number * window;
#endif

    const Extremes extremes = find_extremes(samples);
    const Moments moments = MOMENTS ? find_moments(samples, extremes) : (Moments){0.0f, 0.0f, 0.0f, 0.0f};
    const real2 places = PLACES ? find_places(samples, extremes) : (real2)(0.0f);
    const real median = CLIPPING && extremes.count > 0 ? percentile_of(sorted, extremes.count, WHOLE_SHARE / 2) : 0.0f;
    const real2 clipped = CLIPPING ? find_clipped(samples, median, clip * moments.deviation) : (real2)(0.0f);

    for (int m = lane; m < (own.length > 0 ? metric_count : 0); m += LANES) {
        const int code = metrics[m];
        real value = extremes.count;
        value = code == MIN ? extremes.lowest : code == MAX ? extremes.highest : value;
        value = code == ARGMIN ? places.x : code == ARGMAX ? places.y : value;
        value = code == MEAN ? moments.mean : code == STD ? moments.deviation : value;
        value = code == VARIANCE ? moments.deviation * moments.deviation : value;
        value = code == SKEWNESS ? moments.skewness : code == KURTOSIS ? moments.kurtosis : value;
        value = code == CLIPPED_MEAN ? clipped.x : code == CLIPPED_STD ? clipped.y : value;
        if (extremes.count == 0) {
            value = code == COUNT ? 0.0f : NAN;
        } else if (SORTING && code >= PERCENTILE) {
            value = percentile_of(sorted, extremes.count, code - PERCENTILE);
        } else if (SORTING && code == MAD) {
            value = mad_of(sorted, extremes.count);
        }
        if (isinf(value)) report_overflow(flags, flag);
        out[m * results + own.result] = value;
    }
}

// Lays the windows end to end for sorting, with missing samples last.
kernel void copy_windows(global const real* in, WINDOW_PARAMETERS, global real* keys) {
    const Division place = divide_index(get_global_id(0), window);
    const Window own = window_at(place.quotient, WINDOW_ARGUMENTS);
    if (own.length == 0) return;
    const real value = place.remainder < own.length ? in[own.first + place.remainder * inner] : NAN;
    keys[get_global_id(0)] = isnan(value) ? INFINITY : value;
}
