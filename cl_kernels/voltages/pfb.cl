// The filter of a polyphase filterbank (Price 2021, "Spectrometers and polyphase filterbanks in radio astronomy").
// The input's numbers have the type STORED, and with COMPLEX two of them make a sample.

#include "fft_windows.cl"

// Coefficient n is sinc(width (n / length - taps / 2)) times the taper a - b cos(x) + c cos(2 x) over all taps.
kernel void pfb_coefficients(long length, int taps, real width, real a, real b, real c, global real* coefficients) {
    const long n = get_global_id(0);
    if (n >= length * taps) return;
    const real from_centre = (real)(2 * n - length * taps) / (2 * length);
    const real phase = width * from_centre;
    const real cosine = -cospi(2 * from_centre / taps);
    const real sinc = phase == 0 ? 1 : sinpi(phase) / (phase * 4 * atan((real)1));
    coefficients[n] = sinc * (a - b * cosine + c * (2 * cosine * cosine - 1));
}

// A missing sample is replaced by the mean of its window, which this works out from the means of the window's taps.
sample window_mean(global const STORED* means, long first, int taps) {
    sample total = 0;
    int present = 0;
    for (int tap = 0; tap < taps; ++tap) {
        const sample mean = LOAD_SAMPLE(means, first + tap);
        if (!IS_PRESENT(mean)) continue;
        total += mean / taps;
        ++present;
    }
    return present == 0 ? (sample)NAN : total * ((real)taps / present);
}

// A work-item owns one of the `rows` folded samples of one series. `means` has the mean of each `length` samples.
kernel void pfb_filter(global const STORED* input, long input_offset, long input_pitch, global const STORED* means,
                       long means_offset, long means_pitch, global const real* coefficients, long length, int taps,
                       long series, long rows, global sample* output, long output_offset, long output_pitch,
                       global uint* overflow, long overflow_slot) {
    const Division place = divide_index(get_global_id(0), rows);
    if (place.quotient >= series) return;
    const Division window = divide_index(place.remainder, length);
    const long first = input_offset + place.quotient * input_pitch + place.remainder;
    sample total = 0;
    real missing_weight = 0;
    bool lacking = false;
    for (int tap = 0; tap < taps; ++tap) {
        const sample value = LOAD_SAMPLE(input, first + tap * length);
        const real coefficient = coefficients[tap * length + window.remainder];
        total += IS_PRESENT(value) ? value * coefficient : (sample)0;
        missing_weight += IS_PRESENT(value) ? 0 : coefficient;
        lacking |= !IS_PRESENT(value);
    }
    if (!IS_PRESENT(total)) report_overflow(overflow, overflow_slot);
    if (lacking)
        total +=
            missing_weight * window_mean(means, means_offset + place.quotient * means_pitch + window.quotient, taps);
    output[output_offset + place.quotient * output_pitch + place.remainder] = total;
}
