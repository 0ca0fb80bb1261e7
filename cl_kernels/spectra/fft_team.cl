// A complex transform of POINTS points in the registers of a team of TEAM work-items.
//
// Each member holds HELD points: its point j is number `member + TEAM * j`, both before the transform and after it.
// POINTS = HELD * HELD * LAST, and the transform is three passes with those radices. Between passes the points change
// hands through TEAM_FLOATS of local memory, real parts first, so that 8192 points need only 32 KiB.

#include "complex.cl"

#define TEAM (HELD * LAST)
#define POINTS (HELD * TEAM)
#define INLINE __attribute__((always_inline))
// Arrays stay in a GPU's registers only if their loops are unrolled. A CPU's compiler would take ten times as long.
#if ON_CPU
#define EACH(index, count) _Pragma("nounroll") for (int index = 0; index < (count); ++index)
#else
#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); ++index)
#endif

// Rows are padded so that 32 neighbouring work-items meet 32 different banks.
#define FIRST_PITCH (TEAM + (HELD == 32 ? 1 : LAST))
#define SECOND_PITCH (TEAM + (HELD == 32 ? 0 : HELD))
#define PADDED_FLOATS (HELD * (LAST > 1 && SECOND_PITCH > FIRST_PITCH ? SECOND_PITCH : FIRST_PITCH))
#define TEAM_FLOATS (PADDED_FLOATS < 8192 ? PADDED_FLOATS : 8192)

// cos(2 pi i / 32)
constant float cosines[17] = {1.0f,          0.980785280f,  0.923879533f,  0.831469612f,  0.707106781f,  0.555570233f,
                              0.382683432f,  0.195090322f,  0.0f,          -0.195090322f, -0.382683432f, -0.555570233f,
                              -0.707106781f, -0.831469612f, -0.923879533f, -0.980785280f, -1.0f};

// HELD / length interleaved transforms. All indices are constants once the loops are unrolled.
INLINE void transform_held(float* re, float* im, const int length) {
    const int stride = HELD / length;
    EACH(level, 5) {
        const int span = 1 << level;
        if (span >= length) continue;
        float next_re[HELD];
        float next_im[HELD];
        EACH(a, HELD / 2) {
            const int b = a + HELD / 2;
            const int phase = a / stride % span;
            const int sum = (2 * (a / stride) - phase) * stride + a % stride;
            const int difference = sum + span * stride;
            const int angle = phase * 16 / span;
            if (angle % 8 == 0) {
                const float x = angle == 0 ? re[b] : im[b];
                const float y = angle == 0 ? im[b] : -re[b];
                next_re[sum] = re[a] + x;
                next_im[sum] = im[a] + y;
                next_re[difference] = re[a] - x;
                next_im[difference] = im[a] - y;
            } else {
                const float cosine = cosines[angle];
                const float sine = cosines[angle < 8 ? 8 - angle : angle - 8];
                next_re[sum] = re[b] * cosine + (im[b] * sine + re[a]);
                next_im[sum] = im[b] * cosine + (im[a] - re[b] * sine);
                next_re[difference] = 2 * re[a] - next_re[sum];
                next_im[difference] = 2 * im[a] - next_im[sum];
            }
        }
        EACH(j, HELD) {
            re[j] = next_re[j];
            im[j] = next_im[j];
        }
    }
}

INLINE void apply_twiddles(float* re, float* im, global const float2* twiddles, const int stride) {
    EACH(j, HELD) {
        if (j == 0) continue;
        const float2 turned = complex_product((float2)(re[j], im[j]), twiddles[j * stride]);
        re[j] = turned.x;
        im[j] = turned.y;
    }
}

// Where there is no room for the padding, the end of the last row goes into the gaps after the other rows.
INLINE uint first_place(uint row, uint column) {
    const uint place = row * FIRST_PITCH + column;
    return PADDED_FLOATS == TEAM_FLOATS || place < TEAM_FLOATS ? place : (place - TEAM_FLOATS) * FIRST_PITCH + TEAM;
}

INLINE void first_exchange(float* values, local float* shared, uint member) {
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(j, HELD) shared[first_place(j, member)] = values[j];
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(j, HELD) values[j] = shared[first_place(member % HELD, member / HELD + LAST * j)];
}

INLINE void second_exchange(float* values, local float* shared, uint member) {
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(j, HELD) shared[j * SECOND_PITCH + member] = values[j];
    barrier(CLK_LOCAL_MEM_FENCE);
    shared += member / HELD * SECOND_PITCH + member % HELD;
    EACH(j, HELD)
    values[j] = shared[j % (HELD / LAST) * LAST * SECOND_PITCH + j / (HELD / LAST) * HELD];
}

// `twiddles` holds POINTS for the first pass, then TEAM for the second. The whole work-group must call it.
INLINE void transform_in_team(float* re, float* im, global const float2* twiddles, local float* shared, uint member) {
    transform_held(re, im, HELD);
    apply_twiddles(re, im, twiddles + member, TEAM);
    first_exchange(re, shared, member);
    first_exchange(im, shared, member);
    transform_held(re, im, HELD);
#if LAST > 1
    apply_twiddles(re, im, twiddles + POINTS + member / HELD, LAST);
    second_exchange(re, shared, member);
    second_exchange(im, shared, member);
    transform_held(re, im, LAST);
#endif
}
