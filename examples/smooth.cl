// A weighted mean of each sample and the `history` before it. `in` starts that many rows earlier than `out`.
kernel void smooth(global const float* in, global float* out, ulong count, ulong time_stride, int history,
                   float time_step, float decay) {
    const size_t i = get_global_id(0);
    if (i >= count) return;
    float sum = 0;
    float weights = 0;
    for (int age = 0; age <= history; ++age) {
        const float value = in[i + (history - age) * time_stride];
        if (isnan(value)) continue;
        const float weight = exp(-age * time_step / decay);
        sum += weight * value;
        weights += weight;
    }
    out[i] = sum / weights;
}
