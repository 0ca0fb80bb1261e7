// The windows of a transform, as Transform::for_each_batch describes them. The input is STORED, and COMPLEX or not.

#include "complex.cl"

#if COMPLEX
typedef real2 sample;
#define LOAD_SAMPLE(samples, index) ((real2)((samples)[2 * (index)], (samples)[2 * (index) + 1]))
#define IS_PRESENT(value) (isfinite((value).x) && isfinite((value).y))
#define AS_COMPLEX(value) (value)
#else
typedef real sample;
#define LOAD_SAMPLE(samples, index) ((real)(samples)[index])
#define IS_PRESENT(value) isfinite(value)
#define AS_COMPLEX(value) ((real2)((value), 0))
#endif

// A mean is high + low, to twice the usual precision, so that subtracting it leaves no offset.
typedef struct {
    sample high;
    sample low;
    int present;
} WindowMean;

#define WINDOW_PARAMETERS                                                                                     \
    global const STORED *input, long input_offset, long first_run, long outer, long inner, long outer_stride, \
        long inner_stride, long step, int run, int last_run, int windows, int samples

#define WINDOW_START(window) \
    window_start(window, input_offset, first_run, outer, inner, outer_stride, inner_stride, step, run, last_run)

// Negative for a window that only fills up the last run.
long window_start(int window, long offset, long first_run, long outer, long inner, long outer_stride, long inner_stride,
                  long step, int run, int last_run) {
    const Division place = divide_index(first_run + window / run, inner);
    if (place.quotient == outer - 1 && window % run >= last_run) return -1;
    return offset + place.quotient * outer_stride + place.remainder * inner_stride + window % run * step;
}

// Finite samples gave a result that is not: it must not pass for a missing one.
real checked(real value, global uint* overflow, long overflow_slot) {
    if (isfinite(value)) return value;
    report_overflow(overflow, overflow_slot);
    return INFINITY;
}
