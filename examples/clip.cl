kernel void clip(global const float* in, global float* out, ulong count, float limit) {
    const size_t i = get_global_id(0);
    if (i < count) out[i] = isnan(in[i]) ? NAN : clamp(in[i], -limit, limit);
}
