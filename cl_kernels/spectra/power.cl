// The power, re^2 + im^2, of `lines` lines of `length` values, which are complex if COMPLEX is set.

#include "fft_windows.cl"

kernel void power(global const real* input, long input_offset, long input_pitch, global real* output,
                  long output_offset, long output_pitch, long lines, long length, global uint* overflow,
                  long overflow_slot) {
    if (get_global_id(0) >= lines * length) return;
    const Division place = divide_index(get_global_id(0), length);
    const sample value = LOAD_SAMPLE(input, input_offset + place.quotient * input_pitch + place.remainder);
    const real2 parts = AS_COMPLEX(value);
    // An infinite value comes from an overflow in an earlier stage, which has reported it already.
    const real result = squared_magnitude(parts);
    output[output_offset + place.quotient * output_pitch + place.remainder] =
        IS_PRESENT(value) ? checked(result, overflow, overflow_slot) : result;
}
