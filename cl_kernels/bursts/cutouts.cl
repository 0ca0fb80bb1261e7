// Cuts the surroundings of a burst out of the recording, as a dedispersed waterfall.

#include "views.cl"

// Adds the rows of `in` to one candidate's dedispersed waterfall: `sums` is [sub-band][offset] of sum and count. In
// channel c, offset 0 starts at row `starts[c]`, and each offset takes `step` rows. A work-item owns one pixel.
kernel void add_to_waterfall(VIEW(const float, in), long first_line, long channels, long sub_bands, long offsets,
                             long step, global const long* starts, long starts_offset, global float2* sums,
                             long sums_offset) {
    const Division place = divide_index(get_global_id(0), offsets);
    if (place.quotient >= sub_bands) return;
    float2 total = 0;
    for (long channel = place.quotient * channels / sub_bands; channel < (place.quotient + 1) * channels / sub_bands;
         ++channel) {
        const long first = starts[starts_offset + channel] + place.remainder * step;
        const long end = min(first + step, in_end);
        for (long row = max(first, in_first); row < end; ++row) {
            const float value = IN_SERIES(in, first_line + channel, row);
            if (isfinite(value)) total += (float2)(value, 1);
        }
    }
    sums[sums_offset + get_global_id(0)] += total;
}
