// Finds and removes the mean of a window that the work-items of fft_registers.cl hold. A large mean would otherwise
// bury the other bins in its rounding errors. Two real samples make one point.

#include "fft_registers.cl"
#include "fft_windows.cl"

#if COMPLEX
#define OWN_SAMPLES RADIX
#define OWN_SAMPLE(j) ((float2)(re[j], im[j]))
#else
#define OWN_SAMPLES (2 * RADIX)
#define OWN_SAMPLE(j) ((j) % 2 == 0 ? re[(j) / 2] : im[(j) / 2])
#endif

// The work-items' sums are joined in two rounds, and this many work-items take part in the first.
#define GATHERERS (FFT_ITEMS > 64 ? 16 : FFT_ITEMS > 32 ? 8 : 4)

// `count` samples add up to `count * pivot + excess`. The pivot is one of them, so a large mean costs no precision.
typedef struct {
    sample pivot;
    sample excess;
    float count;
} PivotedSum;

INLINE PivotedSum own_sum(const float* re, const float* im) {
    // The pivot comes from the window's middle. An outlier at the edge, which a taper would hide, would be a poor one.
    PivotedSum sum = {OWN_SAMPLE(OWN_SAMPLES / 2), (sample)0, OWN_SAMPLES};
    sample odd_excess = 0;
    EACH(j, OWN_SAMPLES / 2) {
        sum.excess += OWN_SAMPLE(2 * j) - sum.pivot;
        odd_excess += OWN_SAMPLE(2 * j + 1) - sum.pivot;
    }
    sum.excess += odd_excess;
    if (IS_PRESENT(sum.excess)) return sum;

    // Some sample is missing, so the sum is taken again with a test for each.
    sum = (PivotedSum){(sample)0, (sample)0, 0};
    EACH(j, OWN_SAMPLES) {
        const sample value = OWN_SAMPLE(j);
        const bool present = IS_PRESENT(value);
        sum.pivot = present && sum.count == 0 ? value : sum.pivot;
        sum.excess += present ? value - sum.pivot : (sample)0;
        sum.count += present ? 1 : 0;
    }
    return sum;
}

INLINE PivotedSum gather_sums(local const PivotedSum* sums, const int count, const int stride) {
    PivotedSum sum = sums[0];
    EACH(i, count - 1) {
        const PivotedSum other = sums[stride * (i + 1)];
        sum.pivot = sum.count == 0 ? other.pivot : sum.pivot;
        sum.excess += other.count * (other.pivot - sum.pivot) + other.excess;
        sum.count += other.count;
    }
    return sum;
}

// The whole work-group must call it.
INLINE WindowMean mean_in_registers(const float* re, const float* im, local float* shared, uint item) {
    local PivotedSum* sums = (local PivotedSum*)shared;
    PivotedSum sum = own_sum(re, im);
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < GATHERERS) sums[FFT_ITEMS + item] = gather_sums(sums + item, FFT_ITEMS / GATHERERS, GATHERERS);
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = gather_sums(sums + FFT_ITEMS, GATHERERS, 1);

    const sample offset = sum.excess / fmax(sum.count, 1.0f);
    WindowMean mean;
    mean.high = sum.pivot + offset;
    mean.low = sum.pivot - mean.high + offset;
    mean.present = (int)sum.count;
    return mean;
}

// Leaves `scale` times each sample's distance from the mean, and zero for a missing one.
INLINE void remove_mean(float* re, float* im, WindowMean mean, const float scale) {
    const float2 high = (float2)mean.high;
    const float2 low = (float2)mean.low * scale;
    if (mean.present == FFT_ITEMS * OWN_SAMPLES) {
        EACH(j, RADIX) {
            re[j] = (re[j] - high.x) * scale - low.x;
            im[j] = (im[j] - high.y) * scale - low.y;
        }
    } else {
        EACH(j, RADIX) {
            const bool has_re = isfinite(re[j]);
            const bool has_im = isfinite(im[j]);
            re[j] = has_re && (has_im || !COMPLEX) ? (re[j] - high.x) * scale - low.x : 0;
            im[j] = has_im && (has_re || !COMPLEX) ? (im[j] - high.y) * scale - low.y : 0;
        }
    }
}
