// Total intensity as the sum of the powers of two polarisations, which are called hands.

#include "sample_grid.cl"

// `hands` is [outer][2][inner] in series. Where either hand is missing the sum is missing too, since the other
// alone would look like a drop in power.
kernel void add_hands(VIEW(const float, hands), VIEW(float, out), long lines, long inner) {
    const Share share = own_samples(out_first, out_end);
    const long line = share.line + divide_index(share.line, inner).quotient * inner;
    for (long row = share.row; row < share.end; row += SHARE_STEP)
        IN_SERIES(out, share.line, row) = IN_SERIES(hands, line, row) + IN_SERIES(hands, line + inner, row);
}
