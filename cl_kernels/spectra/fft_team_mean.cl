// The mean of a window that a team of fft_team.cl holds. Two real samples make one point.

#include "fft_team.cl"
#include "fft_windows.cl"

#if COMPLEX
#define SAMPLES_HELD HELD
#define HELD_SAMPLE(j) ((float2)(re[j], im[j]))
#else
#define SAMPLES_HELD (2 * HELD)
#define HELD_SAMPLE(j) ((j) % 2 == 0 ? re[(j) / 2] : im[(j) / 2])
#endif

// How many members gather the team's tallies.
#define GATHERERS (TEAM > 64 ? 16 : TEAM > 32 ? 8 : 4)

// `count` samples add up to `count * pivot + excess`. The pivot is one of them, so a large mean costs no precision.
typedef struct {
    sample pivot;
    sample excess;
    float count;
} Tally;

INLINE Tally own_tally(const float* re, const float* im) {
    // From the window's middle, because a taper may hide an outlier at its edge.
    Tally tally = {HELD_SAMPLE(SAMPLES_HELD / 2), (sample)0, SAMPLES_HELD};
    sample odd_excess = 0;
    EACH(j, SAMPLES_HELD / 2) {
        tally.excess += HELD_SAMPLE(2 * j) - tally.pivot;
        odd_excess += HELD_SAMPLE(2 * j + 1) - tally.pivot;
    }
    tally.excess += odd_excess;
    if (IS_PRESENT(tally.excess)) return tally;

    tally = (Tally){(sample)0, (sample)0, 0};
    EACH(j, SAMPLES_HELD) {
        const sample value = HELD_SAMPLE(j);
        const bool present = IS_PRESENT(value);
        tally.pivot = present && tally.count == 0 ? value : tally.pivot;
        tally.excess += present ? value - tally.pivot : (sample)0;
        tally.count += present ? 1 : 0;
    }
    return tally;
}

INLINE Tally gather_tallies(local const Tally* tallies, const int count, const int stride) {
    Tally tally = tallies[0];
    EACH(i, count - 1) {
        const Tally other = tallies[stride * (i + 1)];
        tally.pivot = tally.count == 0 ? other.pivot : tally.pivot;
        tally.excess += other.count * (other.pivot - tally.pivot) + other.excess;
        tally.count += other.count;
    }
    return tally;
}

// The whole work-group must call it.
INLINE WindowMean team_mean(const float* re, const float* im, local float* shared, uint member) {
    local Tally* tallies = (local Tally*)shared;
    Tally tally = own_tally(re, im);
    barrier(CLK_LOCAL_MEM_FENCE);
    tallies[member] = tally;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member < GATHERERS) tallies[TEAM + member] = gather_tallies(tallies + member, TEAM / GATHERERS, GATHERERS);
    barrier(CLK_LOCAL_MEM_FENCE);
    tally = gather_tallies(tallies + TEAM, GATHERERS, 1);

    const sample offset = tally.excess / fmax(tally.count, 1.0f);
    WindowMean mean;
    mean.high = tally.pivot + offset;
    mean.low = tally.pivot - mean.high + offset;
    mean.present = (int)tally.count;
    return mean;
}

// Leaves `scale` times each sample's distance from the mean, and zero for a missing one.
INLINE void remove_mean(float* re, float* im, WindowMean mean, const float scale) {
    const float2 high = (float2)mean.high;
    const float2 low = (float2)mean.low * scale;
    if (mean.present == TEAM * SAMPLES_HELD) {
        EACH(j, HELD) {
            re[j] = (re[j] - high.x) * scale - low.x;
            im[j] = (im[j] - high.y) * scale - low.y;
        }
    } else {
        EACH(j, HELD) {
            const bool has_re = isfinite(re[j]);
            const bool has_im = isfinite(im[j]);
            re[j] = has_re && (has_im || !COMPLEX) ? (re[j] - high.x) * scale - low.x : 0;
            im[j] = has_im && (has_re || !COMPLEX) ? (im[j] - high.y) * scale - low.y : 0;
        }
    }
}
