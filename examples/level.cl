#include "bitonic.cl"
#include "group.cl"

// Subtracts each spectrum's median. One work-group of BITONIC_LANES owns one spectrum, of up to 2^LOG_SIZE channels.
kernel void level(global const float* in, global float* out, int channel_length, local float* scratch) {
    local float slots[BITONIC_SLOTS];
    const size_t first = get_group_id(0) * channel_length;
    const int lane = get_local_id(0);
    float keys[BITONIC_EACH];
    int present = 0;
    for (int i = 0; i < BITONIC_EACH; ++i) {
        const int channel = i * BITONIC_LANES + lane;
        const float value = channel < channel_length ? in[first + channel] : NAN;
        keys[i] = isnan(value) ? LAST_KEY : value;
        present += !isnan(value);
    }
    present = group_sum(present, scratch);
    bitonic_sort(keys, slots, lane);
    const bool known = present > 0 && channel_length <= 1 << LOG_SIZE;
    const float median = known ? (slots[bitonic_slot((present - 1) / 2)] + slots[bitonic_slot(present / 2)]) / 2 : NAN;
    for (int channel = lane; channel < channel_length; channel += BITONIC_LANES) {
        out[first + channel] = in[first + channel] - median;
    }
}
