// Finds interference in channels; see docs/bursts.md. A cell is one channel in one chunk, and a line is one beam and
// polarisation. `running` and `chunks` are those of RunningLevel, before normalisation.

#include "views.cl"

// As flag_reasons in flag_channels.h.
#define MISSING 1
#define DEAD 2
#define USER 4
#define IQRM 8
#define KURTOSIS 16
#define NARROWBAND 32

#define STATISTICS VIEW(const float, running), VIEW(const float, chunks)
#define PASS_STATISTICS PASS(running), PASS(chunks)

// One spectrum of cells.
typedef struct {
    long row;
    long first_cell;
    long channels;
    long reach;
    global const int* excluded;
} Spectrum;

// All NaN for a cell that takes no part in the tests.
typedef struct {
    float level;
    float scale;
    float mean;
    float deviation;
    float count;
} Cell;

Cell cell_at(STATISTICS, Spectrum spectrum, long channel) {
    const Cell none = {NAN, NAN, NAN, NAN, NAN};
    if (channel < 0 || channel >= spectrum.channels || spectrum.excluded[channel] || !HOLDS(running, spectrum.row))
        return none;
    const long index = spectrum.first_cell + channel;
    const float4 own = vload4(0, &IN_FRAMES(chunks, spectrum.row + spectrum.reach, 4 * index));
    const float2 around = vload2(0, &IN_FRAMES(running, spectrum.row, 2 * index));
    const Cell cell = {around.x, around.y, own.x, own.y, own.z};
    return isnan(own.x) ? none : cell;
}

long next_lag(long lag) {
    return max(lag + lag / 2, lag + 1);
}

// IQRM's statistic is the logarithm of the running scale, which no single pulse can move.
float contrast(STATISTICS, Spectrum spectrum, long channel, long other) {
    return log(cell_at(PASS_STATISTICS, spectrum, channel).scale / cell_at(PASS_STATISTICS, spectrum, other).scale);
}

// Spectral kurtosis times the number of accumulations, less the correction for a short chunk.
float relative_variance(Cell cell) {
    const float ratio = cell.deviation / cell.mean;
    return cell.mean > 0 ? ratio * ratio * cell.count / (cell.count - 1) : NAN;
}

// A row of `out` is [line][lags + 1][channel]: the contrast at each lag, then the relative variance.
kernel void compare_channels(STATISTICS, VIEW(float, out), long row_size, global const int* excluded, long channels,
                             long reach, long lags) {
    const Division place = divide_index(get_global_id(0), row_size);
    const long row = out_first + place.quotient;
    if (row >= out_end) return;
    const Division channel = divide_index(place.remainder, channels);
    const Division line = divide_index(channel.quotient, lags + 1);
    const Spectrum spectrum = {row, line.quotient * channels, channels, reach, excluded};
    long lag = 1;
    for (int i = 0; i < line.remainder; ++i) lag = next_lag(lag);
    IN_FRAMES(out, row, place.remainder) =
        line.remainder < lags ? contrast(PASS_STATISTICS, spectrum, channel.remainder, channel.remainder - lag)
                              : relative_variance(cell_at(PASS_STATISTICS, spectrum, channel.remainder));
}

// The quartiles over channels of one spectrum's contrasts, for each lag.
typedef struct {
    global const float* lower;
    global const float* median;
    global const float* upper;
    long lags;
    float threshold;
} Ballot;

// Whether `voter`, one lag to either side, votes against `accused`.
bool votes_against(STATISTICS, Spectrum spectrum, Ballot ballot, int lag_index, long voter, long accused) {
    // Differences of noise level under a hundredth do no harm, however precisely they are known.
    const float spread = fmax((ballot.upper[lag_index] - ballot.lower[lag_index]) / 1.349f, 0.01f);
    const float usual = accused > voter ? ballot.median[lag_index] : -ballot.median[lag_index];
    return contrast(PASS_STATISTICS, spectrum, accused, voter) - usual > ballot.threshold * spread;
}

int count_votes(STATISTICS, Spectrum spectrum, Ballot ballot, long channel, bool cast) {
    int votes = 0;
    long lag = 1;
    for (int i = 0; i < ballot.lags; ++i, lag = next_lag(lag)) {
        for (long other = channel - lag; other <= channel + lag; other += 2 * lag)
            votes +=
                votes_against(PASS_STATISTICS, spectrum, ballot, i, cast ? channel : other, cast ? other : channel);
    }
    return votes;
}

// Morello, Rajwade & Stappers, arXiv:2108.12434. Channels past the band's edge do not vote.
bool fails_iqrm(STATISTICS, Spectrum spectrum, Ballot ballot, long channel) {
    const int received = count_votes(PASS_STATISTICS, spectrum, ballot, channel, false);
    long lag = 1;
    for (int i = 0; i < ballot.lags && received > 0; ++i, lag = next_lag(lag)) {
        for (long voter = channel - lag; voter <= channel + lag; voter += 2 * lag) {
            if (votes_against(PASS_STATISTICS, spectrum, ballot, i, voter, channel) &&
                count_votes(PASS_STATISTICS, spectrum, ballot, voter, true) < received)
                return true;
        }
    }
    return false;
}

// In standard errors, how far the cell's mean or noise is from its channel's, or how fast the level moves.
float excess(STATISTICS, Spectrum spectrum, long channel) {
    const Cell cell = cell_at(PASS_STATISTICS, spectrum, channel);
    float shift = fabs(cell.mean - cell.level);
    for (int side = -1; side <= 1; side += 2) {
        Spectrum beside = spectrum;
        beside.row += side;
        shift = fmax(shift, fabs(cell_at(PASS_STATISTICS, beside, channel).level - cell.level) / 4);
    }
    return sqrt(cell.count) * fmax(shift / cell.scale, M_SQRT2_F * (cell.deviation / cell.scale - 1));
}

// Whether half of 16 nearby channels have an excess above `needed`, within `slack` rows of a straight track that is
// `lag` rows later at the last of them.
bool is_track(STATISTICS, Spectrum spectrum, long channel, float needed, int lag, int slack) {
    const long stride = max(spectrum.channels / 128, 1L);
    int balance = 0;
    for (int step = -8; step <= 8 && balance + 9 - step >= 0; ++step) {
        const long other = channel + step * stride;
        if (step == 0 || isnan(cell_at(PASS_STATISTICS, spectrum, other).mean)) continue;
        bool excited = false;
        Spectrum nearby = spectrum;
        for (int offset = -slack; offset <= slack && !excited; ++offset) {
            nearby.row = spectrum.row + lag * step / 8 + offset;
            excited = excess(PASS_STATISTICS, nearby, other) > needed;
        }
        balance += excited ? 1 : -1;
    }
    return balance >= 0;
}

// Whether an excess that is `surplus` above its threshold goes on through the nearby channels, as a pulse does. The
// slowest pulse has `longest_lag`, which is negative in a rising band.
bool is_broadband(STATISTICS, Spectrum spectrum, long channel, float surplus, int longest_lag) {
    const float needed = 2.5f + surplus / 4;
    bool found = is_track(PASS_STATISTICS, spectrum, channel, needed, 0, spectrum.reach - 1);
    for (int lag = spectrum.reach; lag <= abs(longest_lag) && !found; lag += 2)
        found = is_track(PASS_STATISTICS, spectrum, channel, needed, longest_lag < 0 ? -lag : lag, 1);
    return found;
}

// The logarithm of the generalised spectral kurtosis (Nita & Gary 2010), in standard errors; that evens out its skew.
float kurtosis_score(Cell cell, float accumulations) {
    const float sums = cell.count * accumulations;
    const float kurtosis = relative_variance(cell) * (sums + 1) / cell.count;
    const float variance =
        2 * (accumulations + 1) / (accumulations * (cell.count - 1)) * (sums / (sums + 2)) * (sums / (sums + 3));
    return log(kurtosis) * rsqrt(variance);
}

// The thresholds are of IQRM, kurtosis and narrowband excess; an infinite one turns its test off. `accumulations` is
// exact if `trusted`. Otherwise the data must agree with it, or with twice it, to count as having their true zero.
kernel void flag_cells(STATISTICS, VIEW(const float, lower), VIEW(const float, median), VIEW(const float, upper),
                       VIEW(int, mask), VIEW(float, counts), long row_size, global const int* excluded, long channels,
                       long reach, long lags, float iqrm, float kurtosis, float narrowband, float accumulations,
                       int trusted, int longest_lag) {
    const Division place = divide_index(get_global_id(0), row_size);
    const long row = mask_first + place.quotient;
    if (row >= mask_end) return;
    const Division line = divide_index(place.remainder, channels);
    const long channel = line.remainder;
    const Spectrum spectrum = {row, line.quotient * channels, channels, reach, excluded};
    const long first_lag = line.quotient * (lags + 1);
    const Ballot ballot = {&IN_FRAMES(lower, row, first_lag), &IN_FRAMES(median, row, first_lag),
                           &IN_FRAMES(upper, row, first_lag), lags, iqrm};

    const float4 own = vload4(0, &IN_FRAMES(chunks, row + reach, 4 * place.remainder));
    int reasons = (excluded[channel] ? USER : 0) | (!isnan(own.x) ? 0 : own.w != 0 ? DEAD : MISSING);
    if (reasons == 0) {
        if (fails_iqrm(PASS_STATISTICS, spectrum, ballot, channel)) reasons |= IQRM;

        const float surplus = excess(PASS_STATISTICS, spectrum, channel) - narrowband;
        if (surplus > 0 && !is_broadband(PASS_STATISTICS, spectrum, channel, surplus, longest_lag))
            reasons |= NARROWBAND;

        const float fitted = 1 / ballot.median[lags];
        if (trusted || fabs(fitted / accumulations - 1) < 0.1f || fabs(fitted / accumulations - 2) < 0.2f) {
            const Cell cell = cell_at(PASS_STATISTICS, spectrum, channel);
            const float score = kurtosis_score(cell, trusted ? accumulations : fitted);
            if (score < -kurtosis ||
                (score > kurtosis && !is_broadband(PASS_STATISTICS, spectrum, channel, score - kurtosis, longest_lag)))
                reasons |= KURTOSIS;
        }
    }
    IN_FRAMES(mask, row, place.remainder) = reasons;
    IN_FRAMES(counts, row, place.remainder) = own.z;
}
