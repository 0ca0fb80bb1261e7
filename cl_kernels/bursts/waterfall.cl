// Cuts the surroundings of a pulse out of a filterbank, dedispersed; see src/stages/bursts/waterfall.h.

#include "views.cl"

// `planes` is [2][sub-band][pixel]: the sum of the values in each pixel, and then their count. Entry i of `order` is a
// channel, in which pixel 0 starts `dm * delays[i]` rows after row `start`. A pixel takes `step` rows. Values that are
// not finite or equal `absent` are left out. A work-item owns one pixel, and with `adding` adds to what it holds.
kernel void cut_waterfall(VIEW(const float, in), long first_line, global const int* order, global const float* delays,
                          long channels, long sub_bands, long pixels, long start, long step, float dm, float absent,
                          int adding, global float* planes, long planes_offset) {
    const Division place = divide_index(get_global_id(0), pixels);
    if (place.quotient >= sub_bands) return;
    float2 total = 0;
    const int end = divide_index((place.quotient + 1) * channels, sub_bands).quotient;
    for (int i = divide_index(place.quotient * channels, sub_bands).quotient; i < end; ++i) {
        const long first = start + (long)rint(dm * delays[i]) + place.remainder * step;
        for (long row = max(first, in_first); row < min(first + step, in_end); ++row) {
            const float value = IN_SERIES(in, first_line + order[i], row);
            if (fabs(value) <= FLT_MAX && value != absent) total += (float2)(value, 1);
        }
    }
    global float* own = planes + planes_offset + get_global_id(0);
    if (adding) total += (float2)(own[0], own[sub_bands * pixels]);
    own[0] = total.x;
    own[sub_bands * pixels] = total.y;
}
