// Tells pulsars from interference by what their folds show. A pulsar is dispersed, and fills the band and the time more
// or less evenly. Only dispersion is hard to imitate, so a source that plainly has it is forgiven the rest: it may be
// eclipsed, scintillate, spin at a multiple of 50 Hz or be bright enough for every beam.

#include "stages/folding/verdicts.h"

#include <cmath>
#include <complex>
#include <numbers>

#include <fmt/format.h>

namespace skymill {
namespace {

/// A DM of so many errors is plain dispersion.
constexpr double plainly_dispersed = 5;
/// Transmitters fill a few per cent of a band. A pulsar that scintillates into so little still shows in the rest.
constexpr double least_band_share = 0.15;
constexpr double least_snr_elsewhere = 4;
/// A signal that is carried by fewer sub-integrations than this may be one or two sparks.
constexpr double least_time_rows = 2.5;
/// Power grids keep within this share of their frequency, and their higher harmonics are too weak to matter.
constexpr double mains_tolerance = 1e-3;
constexpr Count highest_mains_harmonic = 20;

/// The DM is near 0, and known well enough to say so. With a small error, the line is drawn half-way to `least_dm`. With
/// a larger one it is drawn at up to three errors, but never where many pulsars are. Beyond that the data cannot tell.
bool is_near_dm_zero(const PeriodicCandidate& row, double least_dm) {
    const double limit = std::clamp(3 * row.dm_error - least_dm / 2, least_dm / 2, 3 * least_dm);
    return row.dm < limit && row.dm_error < 4 * least_dm;
}

/// The amplitude of the sidebands that lie about `bins` Fourier bins from each harmonic of a source, as a share of the
/// harmonic's. They come from its rising and falling from one sub-integration to the next.
double sideband_share(const FoldFit& fit, double bins) {
    const HarmonicRows& rows = fit.in_time().rows();
    if (2 * std::abs(bins) > static_cast<double>(rows.size())) return 0;
    const std::vector<RowResponse> responses = rows.responses(rows.match(fit.pulse().width));
    double most = 0;
    double total = 0;
    for (const RowResponse& row : responses) total += row.value;
    for (const double near : {bins - 0.5, bins, bins + 0.5}) {
        std::complex<double> sum;
        for (Count i = 0; i < rows.size(); ++i)
            sum += responses[i].value * std::polar(1.0, 2 * std::numbers::pi * near * rows.positions()[i]);
        most = std::max(most, std::abs(sum) / total);
    }
    return most;
}

}  // namespace

Count mains_harmonic_of(double frequency) {
    for (const double mains : {50, 60}) {
        const double harmonic = std::round(frequency / mains);
        if (harmonic <= highest_mains_harmonic && std::abs(frequency - harmonic * mains) < mains_tolerance * frequency)
            return static_cast<Count>(harmonic);
    }
    return 0;
}

std::string reason_against(const FoldedCandidate& source, const VerdictRules& rules) {
    const PeriodicCandidate& row = source.candidate;
    // The fit stays in the range that was searched, which need not hold DM 0.
    const bool better_at_zero = row.dm_sigma > 3 && source.share_at_dm(0) > 1.1;
    const bool undispersed = rules.least_dm > 0 && (better_at_zero || is_near_dm_zero(row, rules.least_dm));
    const bool dispersed = row.dm_sigma >= plainly_dispersed && row.dm >= 1 && !better_at_zero;

    const Spread band = source.fit->spread_in_band();
    if (row.band_share < least_band_share && !(dispersed && band.snr_elsewhere >= least_snr_elsewhere))
        return fmt::format("in only {:.0f} % of the band", 100 * row.band_share);
    if (row.mains_harmonic > 0 && !dispersed) {
        return fmt::format("harmonic {} of the mains at {:.0f} Hz", row.mains_harmonic,
                           row.frequency / static_cast<double>(row.mains_harmonic));
    }
    if (undispersed) return undispersed_reason;
    if (dispersed && source.search_sigma >= rules.threshold) return "";
    const Spread time = source.fit->spread_in_time();
    if (time.share * static_cast<double>(time.rows) < std::min(least_time_rows, static_cast<double>(time.rows) / 3))
        return fmt::format("present for only {:.0f} % of the time", 100 * time.share);
    if (!dispersed && rules.beams >= 3 && row.beams >= 3 && row.beam_share > 0.5)
        return fmt::format("in {} beams at once", row.beams);
    return "";
}

bool belongs_to(const FoldedCandidate& source, const FoldedCandidate& stronger, double tsamp, double duration) {
    const PeriodicCandidate& row = source.candidate;
    const PeriodicCandidate& other = stronger.candidate;
    const bool same_dm = std::isnan(row.dm_error) || source.share_at_dm(other.dm) > 0.8;
    if (!same_dm) return false;
    // The mains wander, so each harmonic breaks up into many lines.
    if (row.interference && other.interference && row.mains_harmonic > 0 && other.mains_harmonic > 0) {
        const auto base = [](const PeriodicCandidate& each) { return std::lround(each.frequency / static_cast<double>(each.mains_harmonic)); };
        if (base(row) == base(other)) return true;
    }
    // A pulsar is no part of a transmitter in a few channels, though that is as strong at every DM.
    if (!row.interference && other.band_share < least_band_share && other.interference) return false;

    // Its pulse has no harmonics much beyond the inverse of its duty cycle, unless it is bright and has sharp edges.
    const double highest = std::max(2.0, other.fold_snr / row.fold_snr) * other.period / other.width;
    const double doubt = std::min(3 * other.period_error / other.period * other.frequency * duration, 1.0);
    const double rate = 1 / tsamp;
    for (const double frequency : {row.frequency, rate - row.frequency, rate + row.frequency, 2 * rate - row.frequency}) {
        const double harmonic = std::round(frequency / other.frequency);
        if (harmonic < 1 || harmonic > highest) continue;
        const double bins = (frequency - harmonic * other.frequency) * duration;
        if (std::abs(bins) < 0.6 + harmonic * doubt) return true;
        const double predicted = other.fold_snr * sideband_share(*stronger.fit, bins) / std::sqrt(harmonic);
        if (other.time_share < 0.8 && row.fold_snr < 2 * predicted) return true;
    }
    return false;
}

}  // namespace skymill
