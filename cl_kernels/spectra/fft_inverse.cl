// The steps before and after a library's inverse FFT. A work-item owns one point of window get_global_id(1).

#include "fft_windows.cl"

// `order` tells how the bins of the input lie: as in NumPy, RISING from the most negative frequency, or as the
// HALF_OF_REAL spectrum from 0 Hz up.
kernel void load_spectra(WINDOW_PARAMETERS, int order, int points, global real2* frames) {
    const int point = get_global_id(0);
    const int window = get_global_id(1);
    if (point >= points || window >= windows) return;
    const bool mirrored = order == HALF_OF_REAL && point >= samples;
    const int bin = order == RISING ? (point + points / 2) % points : mirrored ? points - point : point;
    const sample stored = LOAD_SAMPLE(input, WINDOW_START(window) + bin);
    const real2 value = IS_PRESENT(stored) ? AS_COMPLEX(stored) / points : (real2)0;
    frames[(long)window * points + point] = mirrored ? conjugate(value) : value;
}

// Window `a * inner + b` goes to `a * outer_stride + b * inner_stride`.
kernel void store_samples(global const real2* frames, global const WindowMean* means, long first, int windows,
                          int points, long inner, long outer_stride, long inner_stride, int complex_output,
                          global real* output, long output_offset, global uint* overflow, long overflow_slot) {
    const int point = get_global_id(0);
    const long window = get_global_id(1);
    if (point >= points || window >= windows) return;
    const Division line = divide_index(first + window, inner);
    const long place = output_offset + line.quotient * outer_stride + line.remainder * inner_stride + point;
    const real2 value = frames[window * points + point];
    const bool present = means[window].present > 0;
    output[place << complex_output] = present ? checked(value.x, overflow, overflow_slot) : NAN;
    if (complex_output) output[2 * place + 1] = present ? checked(value.y, overflow, overflow_slot) : NAN;
}
