// Finds broadband impulses and drop-outs; see src/stages/cleaning/impulse_detector.cpp. A line is one beam and
// polarisation, and `mask` has a row for each chunk of 2^log_chunk spectra.

#include "band_sums.cl"
#include "views.cl"

// A block has too few spectra to keep a GPU's memory busy, so each work-item starts this many reads at once.
#define AT_ONCE 8

float2 unmasked(float value, int reasons) {
    return reasons == 0 && value == value ? (float2)(value, 1) : 0.0f;
}

// The sum and the count of the unmasked samples in some channels of one spectrum.
float2 sum_channels(global const float* samples, long pitch, global const int* mask, long first, long end) {
    float2 sum = 0;
    long channel = first;
    for (; channel + AT_ONCE <= end; channel += AT_ONCE) {
        float values[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; ++i) values[i] = samples[(channel + i) * pitch];
#pragma unroll
        for (int i = 0; i < AT_ONCE; ++i) sum += unmasked(values[i], mask[channel + i]);
    }
    for (; channel < end; ++channel) sum += unmasked(samples[channel * pitch], mask[channel]);
    return sum;
}

// `early` and `late` are the sums of the halves with the lower and the higher indices.
void store_sums(VIEW(float, band), long line, long row, float2 early, float2 late, int rising) {
    const float2 all = early + late;
    IN_SERIES(band, line * BAND_SERIES + (rising ? LOWER_HALF : UPPER_HALF), row) = early.x / sqrt(early.y);
    IN_SERIES(band, line * BAND_SERIES + (rising ? UPPER_HALF : LOWER_HALF), row) = late.x / sqrt(late.y);
    IN_SERIES(band, line * BAND_SERIES + WHOLE_BAND, row) = all.x / sqrt(all.y);
    IN_SERIES(band, line * BAND_SERIES + BAND_MEAN, row) = all.x / all.y;
}

// A work-item owns one spectrum. `by_octave` gets the same sums for each of the octaves between `edges`.
kernel void sum_band(VIEW(const float, in), VIEW(const int, mask), VIEW(float, band), VIEW(float, by_octave),
                     long row_size, global const int* edges, long octaves, int log_chunk, int rising) {
    const Division place = divide_index(get_global_id(0), band_end - band_first);
    const long line = place.quotient;
    const long row = band_first + place.remainder;
    if (line * BAND_SERIES >= row_size) return;
    const int channels = edges[2 * octaves];
    global const float* samples = &IN_SERIES(in, line * channels, row);
    global const int* reasons = &IN_FRAMES(mask, row >> log_chunk, line * channels);
    const int middle = (channels + rising) / 2;
    float2 early = 0, late = 0, earlier_part = 0;
    for (int part = 0; part < 2 * octaves; ++part) {
        const float2 before = sum_channels(samples, in_pitch, reasons, edges[part], min(edges[part + 1], middle));
        const float2 after = sum_channels(samples, in_pitch, reasons, max(edges[part], middle), edges[part + 1]);
        early += before;
        late += after;
        if (part % 2 == 1)
            store_sums(PASS(by_octave), line * octaves + part / 2, row, earlier_part, before + after, rising);
        earlier_part = before + after;
    }
    store_sums(PASS(band), line, row, early, late, rising);
}

// Returns the sum of `width` rows of one of the band's series, in units of its noise, and their first moment about the
// middle row. The second over the first is the signal's centroid.
float2 box_moments(VIEW(const float, band), global const float* levels, long line, int series, long first, int width) {
    const float2 level = vload2(series, levels);
    float2 moments = 0;
    for (int i = 0; i < width; ++i) {
        if (!HOLDS(band, first + i)) continue;
        const float value = (IN_SERIES(band, line * BAND_SERIES + series, first + i) - level.x) / level.y;
        if (!isnan(value)) moments += value * (float2)(1, i - 0.5f * (width - 1));
    }
    return moments;
}

#define BOX(series, first, width) box_moments(PASS(band), levels, line, series, first, width)

// Whether the centroid of the signal in these rows is later in the lower half of the band than in the upper. Noise
// gives an impulse a lag of 2.5 standard errors less than once in a hundred times. A very bright one has a tiny error,
// so the lag must also be a tenth of a sample.
bool is_dispersed(VIEW(const float, band), global const float* levels, long line, long first, int span) {
    const float2 upper = BOX(UPPER_HALF, first, span);
    const float2 lower = BOX(LOWER_HALF, first, span);
    const float lag = lower.y / lower.x - upper.y / upper.x;
    const float error = sqrt(span * (span * span - 1) / 12.0f) * hypot(1 / upper.x, 1 / lower.x);
    return lag > fmax(2.5f * error, 0.1f);
}

// Whether the boxcar of `width` rows from `first` holds an impulse.
bool is_impulse(VIEW(const float, band), global const float* levels, long line, long first, int width,
                float threshold) {
    const float sum = BOX(WHOLE_BAND, first, width).x;
    if (!(sum > threshold * sqrt((float)width))) return false;
    // It must be brief: two widths away, the signal has fallen below half. The peak of a wide pulse has not.
    if (max(BOX(WHOLE_BAND, first - 2 * width, width).x, BOX(WHOLE_BAND, first + 2 * width, width).x) > sum / 2)
        return false;
    // It must be broadband. A flat spectrum would put 0.71 of the sum in each half, so a quarter allows for a slope.
    // Each half must also be 3.5 standard deviations high, or noise in one would make an impulse of a burst in the
    // other.
    const float weaker_half = min(BOX(UPPER_HALF, first, width).x, BOX(LOWER_HALF, first, width).x);
    if (weaker_half < max(sum / 4, 3.5f * sqrt((float)width))) return false;
    // If a boxcar half as wide has the higher S/N, that one decides. This one would measure the lag less precisely, and
    // might take a dispersed pulse for an impulse.
    for (int start = 0; width > 1 && start <= width / 2; ++start) {
        if (M_SQRT2_F * BOX(WHOLE_BAND, first + start, width / 2).x > sum) return false;
    }
    // A short sweep shows best in a narrow span, and a longer one needs a wide span to hold it.
    return !is_dispersed(PASS(band), levels, line, first - 1, width + 2) &&
           !is_dispersed(PASS(band), levels, line, first - width, 3 * width);
}

// Masks the spectra of an impulse, and of a drop-out, which is as far below the level as the threshold. `out` is as
// Impulses::mask.
kernel void find_impulses(VIEW(const float, band), VIEW(const float, running), VIEW(float, out), long lines,
                          int log_chunk, float threshold) {
    const Division place = divide_index(get_global_id(0), lines);
    const long row = out_first + place.quotient;
    const long line = place.remainder;
    if (row >= out_end) return;
    global const float* levels = &IN_FRAMES(running, row >> log_chunk, line * BAND_SERIES * 2);
    const float own = BOX(WHOLE_BAND, row, 1).x;
    bool found = own < -threshold;
    // A spectrum that is itself 3 standard deviations high is also masked if it only adjoins an impulse, as its edge.
    const int edge = own > 3;
    for (int width = 1; width <= WIDEST; width *= 2) {
        for (long first = row - width + 1 - edge; first <= row + edge && !found; ++first)
            found = is_impulse(PASS(band), levels, line, first, width, threshold);
    }
    IN_FRAMES(out, row, line) = !found ? 0 : own == 0 ? FLT_EPSILON : own;
}
