#include "views.cl"

// `hands` is [outer][2][inner] in series. One hand alone would be a step in power, so the sum is then missing too.
kernel void add_hands(VIEW(const float, hands), VIEW(float, out), long lines, long inner) {
    const Share share = own_samples(out_first, out_end);
    const long line = share.line + divide_index(share.line, inner).quotient * inner;
    for (long row = share.row; row < share.end; row += SHARE_STEP)
        IN_SERIES(out, share.line, row) = IN_SERIES(hands, line, row) + IN_SERIES(hands, line + inner, row);
}
