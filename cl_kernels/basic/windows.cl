// Windows along the middle axis of [outer][available][inner], and where the result of each belongs.

// `start` is the number of the launch's first window, and `count` how many it has. `WindowSet` on the host gives these.
#define WINDOW_PARAMETERS                                                                                      \
    long in_offset, long in_outer, long outer, long available, long inner, long window, long step, long start, \
        long count, long out_outer, long out_step
#define WINDOW_ARGUMENTS in_offset, in_outer, outer, available, inner, window, step, start, count, out_outer, out_step

typedef struct {
    long first;   // Its samples are `inner` apart from here.
    int length;   // Short at the end of the axis, and 0 past the last window.
    long result;  // In an output whose axis has steps of `out_step`.
} Window;

Window window_at(long number, WINDOW_PARAMETERS) {
    Division within = {start + number, 0};
    if (inner > 1) within = divide_index(within.quotient, inner);
    const Division place = divide_index(within.quotient, outer);
    Window found;
    found.first = in_offset + place.remainder * in_outer + place.quotient * step * inner + within.remainder;
    found.length = number < count ? (int)min(window, available - place.quotient * step) : 0;
    found.result = place.remainder * out_outer + place.quotient * out_step + within.remainder;
    return found;
}
