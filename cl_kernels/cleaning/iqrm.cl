// Inter-quartile range mitigation; see src/stages/cleaning/iqrm_detector.cpp.

#include "detector.cl"
#include "quiet_scale.cl"

// The interquartile range of a Gaussian, in standard deviations.
#define GAUSSIAN_IQR 1.349f
// Channels whose noise differs by less than 1 % do a search no harm, however precisely the difference is known. So the
// ordinary spread of contrasts is never taken to be smaller.
#define LEAST_SPREAD 0.01f

long next_lag(long lag) {
    return max(lag + lag / 2, lag + 1);
}

// How much noisier one channel is than another. The statistic is the logarithm of the running scale, which a single
// pulse cannot move, so no pulse is ever masked by this detector. The scale of a quiet channel was not measured,
// and so is no evidence.
float contrast(STATISTICS, Spectrum spectrum, long channel, long other) {
    const float own = cell_at(PASS_STATISTICS, spectrum, channel).scale;
    const float others = cell_at(PASS_STATISTICS, spectrum, other).scale;
    return own == QUIET_SCALE || others == QUIET_SCALE ? NAN : log(own / others);
}

// A row of `out` is [line][lag][compared]. It holds the contrast of every `stride`th channel with the one that is a lag
// before it.
kernel void compare_channels(STATISTICS, VIEW(float, out), CELL_PARAMETERS, long lags, long compared, long stride) {
    const Division element = divide_index(get_global_id(0), row_size);
    const Division series = divide_index(element.remainder, compared);
    const Division line = divide_index(series.quotient, lags);
    const Spectrum spectrum = {out_first + element.quotient, line.quotient * channels, channels, reach, excluded};
    if (spectrum.row >= out_end) return;
    long lag = 1;
    for (int i = 0; i < line.remainder; ++i) lag = next_lag(lag);
    const long channel = series.remainder * stride;
    IN_FRAMES(out, spectrum.row, element.remainder) = contrast(PASS_STATISTICS, spectrum, channel, channel - lag);
}

// The quartiles of one spectrum's contrasts across the band, for each lag.
typedef struct {
    global const float* lower;
    global const float* median;
    global const float* upper;
    long lags;
    float threshold;
} Quartiles;

// Whether `accused` stands out from `voter`, which is one lag to either side of it.
bool votes_against(STATISTICS, Spectrum spectrum, Quartiles quartiles, int lag_index, long voter, long accused) {
    const float spread = fmax((quartiles.upper[lag_index] - quartiles.lower[lag_index]) / GAUSSIAN_IQR, LEAST_SPREAD);
    const float usual = accused > voter ? quartiles.median[lag_index] : -quartiles.median[lag_index];
    return contrast(PASS_STATISTICS, spectrum, accused, voter) - usual > quartiles.threshold * spread;
}

// Counts the votes that `channel` casts or, without `cast`, those that it receives.
int count_votes(STATISTICS, Spectrum spectrum, Quartiles quartiles, long channel, bool cast) {
    int votes = 0;
    long lag = 1;
    for (int i = 0; i < quartiles.lags; ++i, lag = next_lag(lag)) {
        for (long other = channel - lag; other <= channel + lag; other += 2 * lag)
            votes +=
                votes_against(PASS_STATISTICS, spectrum, quartiles, i, cast ? channel : other, cast ? other : channel);
    }
    return votes;
}

// A vote counts only if its voter casts fewer than the channel receives. Otherwise one unusually quiet channel would
// have all of its neighbours masked. Channels past the band's edge do not vote.
bool fails_iqrm(STATISTICS, Spectrum spectrum, Quartiles quartiles, long channel) {
    const int received = count_votes(PASS_STATISTICS, spectrum, quartiles, channel, false);
    long lag = 1;
    for (int i = 0; i < quartiles.lags && received > 0; ++i, lag = next_lag(lag)) {
        for (long voter = channel - lag; voter <= channel + lag; voter += 2 * lag) {
            if (votes_against(PASS_STATISTICS, spectrum, quartiles, i, voter, channel) &&
                count_votes(PASS_STATISTICS, spectrum, quartiles, voter, true) < received)
                return true;
        }
    }
    return false;
}

kernel void detect_iqrm(STATISTICS, VIEW(const float, lower), VIEW(const float, median), VIEW(const float, upper),
                        VIEW(int, mask), CELL_PARAMETERS, long lags, float threshold) {
    const Place own = OWN_PLACE(mask);
    const long row = own.spectrum.row;
    if (row >= mask_end) return;
    const long first = own.line * lags;
    const Quartiles quartiles = {&IN_FRAMES(lower, row, first), &IN_FRAMES(median, row, first),
                                 &IN_FRAMES(upper, row, first), lags, threshold};
    IN_FRAMES(mask, row, own.index) = fails_iqrm(PASS_STATISTICS, own.spectrum, quartiles, own.channel);
}
