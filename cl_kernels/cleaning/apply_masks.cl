// Makes the masked samples missing; see src/stages/cleaning/flag_stage.cpp.

#include "band_sums.cl"
#include "sample_grid.cl"

// `mask` has a row for each chunk of 2^log_chunk spectra, and `impulses` a row for each spectrum. With `zero_dm`, each
// spectrum's mean is subtracted too.
kernel void apply_masks(VIEW(const float, in), VIEW(const int, mask), VIEW(const float, impulses),
                        VIEW(const float, band), VIEW(float, out), long row_size, long channels, int log_chunk,
                        int zero_dm) {
    const Share share = own_samples(out_first, out_end);
    const long line = divide_index(share.line, channels).quotient;
    for (long row = share.row; row < share.end; row += SHARE_STEP) {
        float value = IN_SERIES(in, share.line, row);
        if (zero_dm) value -= IN_SERIES(band, line * BAND_SERIES + BAND_MEAN, row);
        const bool flagged = IN_FRAMES(mask, row >> log_chunk, share.line) != 0 || IN_FRAMES(impulses, row, line) != 0;
        IN_SERIES(out, share.line, row) = flagged ? NAN : value;
    }
}
