// Gathers along one axis. The input is [outer][length][inner] lines of `run` ELEMENTs, `in_pitch` apart; the output has
// `count` in place of `length`: the entries `indices`, or if that is null those from `first` on.
kernel void pick(global const ELEMENT* in, long in_offset, long in_pitch, global ELEMENT* out, long out_offset,
                 long out_pitch, global const long* indices, long first, long outer, long length, long count,
                 long inner, long run) {
    const Division line = divide_index(get_global_id(0), run);
    const Division within = divide_index(line.quotient, inner);
    const Division entry = divide_index(within.quotient, count);
    if (entry.quotient >= outer) return;
    const long picked = indices != 0 ? indices[entry.remainder] : first + entry.remainder;
    const long in_line = (entry.quotient * length + picked) * inner + within.remainder;
    out[out_offset + line.quotient * out_pitch + line.remainder] = in[in_offset + in_line * in_pitch + line.remainder];
}
