// Makes the masked samples missing, and subtracts the common mode; see src/stages/cleaning/flag_stage.cpp.

#include "band_sums.cl"
#include "sample_grid.cl"

// `mask` and `fits` have a row for each chunk of 2^log_chunk spectra, and the others a row for each spectrum. With
// `zero_dm`, each spectrum's mean is subtracted in place of the fit.
kernel void apply_masks(VIEW(const float, in), VIEW(const int, mask), VIEW(const float, impulses),
                        VIEW(const float, band), VIEW(const float, regressor), VIEW(const float, fits),
                        VIEW(float, out), long row_size, global const int* edges, long octaves, int log_chunk,
                        int zero_dm) {
    const Share share = own_samples(out_first, out_end);
    const Division place = divide_index(share.line, edges[2 * octaves]);
    const long line = place.quotient;
    const long octave = line * octaves + octave_of(place.remainder, edges);
    const long start = share.row;
    global const float* restrict x = &IN_SERIES(in, share.line, start);
    global const float* restrict spikes = &IN_FRAMES(impulses, start, line);
    global const float* restrict common =
        zero_dm ? &IN_SERIES(band, line * BAND_SERIES + BAND_MEAN, start) : &IN_SERIES(regressor, octave, start);
    global float* restrict cleaned = &IN_SERIES(out, share.line, start);
    for (int i = 0; start + i < share.end;) {
        const long chunk = (start + i) >> log_chunk;
        const int end = min((chunk + 1) << log_chunk, share.end) - start;
        const float2 fit = zero_dm ? (float2)1 : vload2(0, &IN_FRAMES(fits, chunk, 2 * share.line));
        const float gain = IN_FRAMES(mask, chunk, share.line) != 0 ? NAN : fit.y;
        for (; i < end; i += SHARE_STEP) {
            const float value = (x[i] - (fit.x != 0 ? fit.x * common[i] : 0)) * gain;
            cleaned[i] = spikes[i * impulses_pitch] != 0 ? NAN : value;
        }
    }
}
