#include "group.cl"

// The mean frequency of a spectrum, weighted by its power. One work-group owns one spectrum.
kernel void centroid(global const float* in, global float* out, ulong channel_length,
                     global const float* channel_coordinates, local float* scratch) {
    global const float* spectrum = in + get_group_id(0) * channel_length;
    const float reference = channel_coordinates[0];  // Offsets from it keep the sum's accuracy.
    float moment = 0;
    float power = 0;
    for (size_t channel = get_local_id(0); channel < channel_length; channel += get_local_size(0)) {
        if (isnan(spectrum[channel])) continue;
        moment += spectrum[channel] * (channel_coordinates[channel] - reference);
        power += spectrum[channel];
    }
    moment = group_sum(moment, scratch);
    power = group_sum(power, scratch);
    if (get_local_id(0) == 0) out[get_group_id(0)] = reference + moment / power;
}
