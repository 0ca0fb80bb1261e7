// Extremes and moments of one window, shared among LANES lanes: work-items, or with VECTORISED the elements of one
// work-item's vectors. Every work-item of the group must make each call. LONG_SUMS turns on Kahan's summation, and
// CONTIGUOUS promises that a window's samples are neighbours.

#if VECTORISED
typedef float8 Values;
typedef int8 Indices;
#define AS_VALUES convert_float8
#else
typedef real Values;
typedef int Indices;
#define AS_VALUES (real)
#endif
#define INLINE static inline __attribute__((always_inline))

typedef struct {
    global const real* first;
    long stride;
    int length;
    int lane;
    local real4* shared;  // One for each lane.
} Samples;

#if VECTORISED
#define FOR_EACH_SAMPLE(i, samples) for (int i = 0; i < (samples).length; i += 8)

// NaN past the end.
INLINE Values sample_at(Samples samples, int index) {
    if (CONTIGUOUS && index + 8 <= samples.length) return vload8(0, samples.first + index);
    float values[8];
    for (int i = 0; i < 8; ++i)
        values[i] = index + i < samples.length ? samples.first[(index + i) * samples.stride] : NAN;
    return vload8(0, values);
}

INLINE Indices indices_at(int index) {
    return index + (int8)(0, 1, 2, 3, 4, 5, 6, 7);
}

#define ACROSS(op, v) op(op(op((v).s0, (v).s1), op((v).s2, (v).s3)), op(op((v).s4, (v).s5), op((v).s6, (v).s7)))
#define PLUS(a, b) ((a) + (b))

// Reduces four values over all the lanes. a and b are summed. c and d are summed too, or with `lowest` their minima are
// taken.
INLINE real4 across_lanes(Samples samples, Values a, Values b, Values c, Values d, bool lowest) {
    return (real4)(ACROSS(PLUS, a), ACROSS(PLUS, b), lowest ? ACROSS(fmin, c) : ACROSS(PLUS, c),
                   lowest ? ACROSS(fmin, d) : ACROSS(PLUS, d));
}
#else
#define FOR_EACH_SAMPLE(i, samples) _Pragma("unroll 4") for (int i = (samples).lane; i < (samples).length; i += LANES)

INLINE Values sample_at(Samples samples, int index) {
    return samples.first[CONTIGUOUS ? index : index * samples.stride];
}

INLINE Indices indices_at(int index) {
    return index;
}

INLINE real4 across_lanes(Samples samples, Values a, Values b, Values c, Values d, bool lowest) {
    real4 own = (real4)(a, b, c, d);
#if LANES > 1
    // Two rounds: each of the first few lanes gathers a column of values, then every lane gathers those.
    enum { COLUMNS = LANES >= 64 ? 8 : LANES >= 16 ? 4 : LANES };
#define GATHER(other) (real4)(own.xy + (other).xy, lowest ? fmin(own.zw, (other).zw) : own.zw + (other).zw)
    samples.shared[samples.lane] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LANES > COLUMNS && samples.lane < COLUMNS) {
        for (int i = COLUMNS; i < LANES; i += COLUMNS) own = GATHER(samples.shared[samples.lane + i]);
        samples.shared[samples.lane] = own;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    own = samples.shared[0];
    for (int i = 1; i < COLUMNS; ++i) own = GATHER(samples.shared[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return own;
}
#endif

typedef struct {
    Values sum;
    Values error;
} Sum;

INLINE void add_to(Sum* total, Values value) {
    const Values added = LONG_SUMS ? value - total->error : value;
    const Values sum = total->sum + added;
    total->error = (sum - total->sum) - added;
    total->sum = sum;
}

// A count of up to 2^31 is split into two parts, each small enough for floats to add exactly.
#define HIGH_PART(count) AS_VALUES((count) >> 12)
#define LOW_PART(count) AS_VALUES((count)&4095)
#define WHOLE(high, low) (((int)(high) << 12) + (int)(low))

typedef struct {
    int count;
    real lowest;
    real highest;
    real rough_mean;
} Extremes;

INLINE Extremes find_extremes(Samples samples) {
    // The samples are scaled down by this much, so that no sum of finite ones can overflow.
    const real shrink = LONG_SUMS ? 0x1p-31f : 0x1p-12f;
    Sum sum = {(Values)(0.0f), (Values)(0.0f)};
    Values lowest = INFINITY;
    Values highest = -INFINITY;
    Indices count = 0;
    FOR_EACH_SAMPLE(i, samples) {
        const Values value = sample_at(samples, i);
        lowest = VECTORISED ? (value < lowest ? value : lowest) : fmin(lowest, value);
        highest = VECTORISED ? (value > highest ? value : highest) : fmax(highest, value);
        add_to(&sum, value == value ? value * shrink : (Values)(0.0f));
        count += value == value ? (Indices)(1) : (Indices)(0);
    }
    // Both negations are subtractions: across a barrier, Intel's compiler for CPUs keeps one `-x` for the whole group.
    const real4 all = across_lanes(samples, AS_VALUES(count), sum.sum, lowest, 0 - highest, true);
    Extremes found = {(int)all.x, all.z, 0 - all.w, 0.0f};
#if LONG_SUMS
    const real4 parts = across_lanes(samples, HIGH_PART(count), LOW_PART(count), lowest, lowest, true);
    found.count = WHOLE(parts.x, parts.y);
#endif
    found.rough_mean = fmin(fmax(all.y / found.count / shrink, found.lowest), found.highest);
    return found;
}

// The first indices of the lowest and the highest sample.
INLINE real2 find_places(Samples samples, Extremes extremes) {
    Values lowest = INFINITY;
    Values highest = INFINITY;
    FOR_EACH_SAMPLE(i, samples) {
        const Values value = sample_at(samples, i);
        lowest = value == extremes.lowest ? fmin(lowest, AS_VALUES(indices_at(i))) : lowest;
        highest = value == extremes.highest ? fmin(highest, AS_VALUES(indices_at(i))) : highest;
    }
    return across_lanes(samples, lowest, lowest, lowest, highest, true).zw;
}

typedef struct {
    real mean;
    real deviation;
    real skewness;
    real kurtosis;
} Moments;

// A power of two that brings the samples near 1, so that their fourth powers neither overflow nor vanish.
INLINE real scale_for(real size) {
    return ldexp((real)1, -clamp(size > 0 ? ilogb(size) : 0, DOUBLE ? -1000 : -120, DOUBLE ? 1000 : 120));
}

// This is the corrected two-pass method: powers are summed about the rough mean, and then corrected for that mean's
// error.
INLINE Moments find_moments(Samples samples, Extremes extremes) {
    const real scale = scale_for(fmax(-extremes.lowest, extremes.highest));
    const real centre = extremes.rough_mean * scale;
    Sum sums[4];
    for (int i = 0; i < 4; ++i) sums[i].sum = sums[i].error = 0.0f;
    FOR_EACH_SAMPLE(i, samples) {
        const Values value = sample_at(samples, i);
        const Values offset = value == value ? value * scale - centre : (Values)(0.0f);
        const Values square = offset * offset;
        add_to(&sums[0], offset);
        add_to(&sums[1], square);
        add_to(&sums[2], square * offset);
        add_to(&sums[3], square * square);
    }
    const real4 raw = across_lanes(samples, sums[0].sum, sums[1].sum, sums[2].sum, sums[3].sum, false) / extremes.count;
    const real shift = raw.x;
    const real second = fmax(raw.y - shift * shift, (real)0);
    const real third = raw.z - shift * (3 * raw.y - 2 * shift * shift);
    const real fourth = raw.w - shift * (4 * raw.z - shift * (6 * raw.y - 3 * shift * shift));
    const Moments found = {extremes.rough_mean + shift / scale, sqrt(second) / scale, third / second / sqrt(second),
                           fourth / second / second - 3};
    return found;
}

// The mean and the deviation of the samples within `reach` of `centre`.
INLINE real2 find_clipped(Samples samples, real centre, real reach) {
    const real scale = scale_for(reach);
    Sum sum = {(Values)(0.0f), (Values)(0.0f)};
    Sum squares = sum;
    Indices count = 0;
    FOR_EACH_SAMPLE(i, samples) {
        const Values offset = sample_at(samples, i) - centre;
        const Values kept = fabs(offset) <= reach ? offset * scale : (Values)(0.0f);
        add_to(&sum, kept);
        add_to(&squares, kept * kept);
        count += fabs(offset) <= reach ? (Indices)(1) : (Indices)(0);
    }
    const real4 all = across_lanes(samples, HIGH_PART(count), LOW_PART(count), sum.sum, squares.sum, false);
    const real2 raw = all.zw / WHOLE(all.x, all.y);
    return (real2)(centre + raw.x / scale, isnan(raw.y) ? NAN : sqrt(fmax(raw.y - raw.x * raw.x, (real)0)) / scale);
}
