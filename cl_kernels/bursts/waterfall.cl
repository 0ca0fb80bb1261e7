// Cuts the surroundings of a pulse out of a filterbank, dedispersed; see src/stages/bursts/waterfall.h.

#include "views.cl"

// `planes` is [2][sub-band][pixel]: the sum of the values in each pixel times `gain`, and then their count times
// `weight`. Entry i of `order` is a channel, in which pixel 0 starts `dm * delays[i]` rows after row `start`. A pixel
// takes `step` rows. Values that are not finite or equal `absent` are left out. With `adding`, the planes keep what
// they hold. A work-item owns one pixel, and on a CPU one sub-band.
kernel void cut_waterfall(VIEW(const float, in), long first_line, global const int* order, global const float* delays,
                          long channels, long sub_bands, long pixels, long start, long step, float dm, float absent,
                          float gain, float weight, int adding, global float* planes, long planes_offset) {
    const Division place = divide_index(get_global_id(0), ON_CPU ? 1 : pixels);
    if (place.quotient >= sub_bands) return;
    const int first_channel = divide_index(place.quotient * channels, sub_bands).quotient;
    const int end_channel = divide_index((place.quotient + 1) * channels, sub_bands).quotient;
    global float* restrict sums = planes + planes_offset + place.quotient * pixels + place.remainder;
    global float* restrict counts = sums + sub_bands * pixels;
#if ON_CPU
    for (int pixel = 0; pixel < pixels && !adding; ++pixel) sums[pixel] = counts[pixel] = 0;
    for (int i = first_channel; i < end_channel; ++i) {
        for (long part = 0; part < step; ++part) {
            const long first = start + (long)rint(dm * delays[i]) + part;
            global const float* restrict values = &IN_SERIES(in, first_line + order[i], first);
            const long end = min((max(in_end - first, 0L) + step - 1) / step, pixels);
            for (long pixel = (max(in_first - first, 0L) + step - 1) / step; pixel < end; ++pixel) {
                const float value = values[pixel * step];
                const bool present = fabs(value) <= FLT_MAX & value != absent;
                sums[pixel] += present ? gain * value : 0;
                counts[pixel] += present ? weight : 0;
            }
        }
    }
#else
    float2 total = adding ? (float2)(*sums, *counts) : (float2)0.0f;
    for (int i = first_channel; i < end_channel; ++i) {
        const long first = start + (long)rint(dm * delays[i]) + place.remainder * step;
        for (long row = max(first, in_first); row < min(first + step, in_end); ++row) {
            const float value = IN_SERIES(in, first_line + order[i], row);
            if (fabs(value) <= FLT_MAX && value != absent) total += (float2)(gain * value, weight);
        }
    }
    *sums = total.x;
    *counts = total.y;
#endif
}
