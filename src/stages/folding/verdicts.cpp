// Tells pulsars from interference by what their folds show. A pulsar is dispersed, and fills the band and the time more
// or less evenly. Only dispersion is hard to imitate, so a source that plainly has it is forgiven the rest: it may be
// eclipsed, scintillate, spin at a multiple of 50 Hz or be bright enough for every beam.

#include "stages/folding/verdicts.h"

#include <cmath>

#include <fmt/format.h>

namespace skymill {
namespace {

/// A DM of so many errors is plain dispersion.
constexpr double plainly_dispersed = 5;
/// Transmitters fill a few per cent of a band. A pulsar that scintillates into so little still shows in the rest.
constexpr double least_band_share = 0.15;
constexpr double least_snr_elsewhere = 4;
/// An uneven signal that is carried by fewer sub-integrations than this may be a few sparks.
constexpr double least_time_rows = 5;
constexpr double even_time_share = 0.6;
/// Noise alone gives a fold about this S/N, with its period and DM refined.
constexpr double least_confirming_snr = 5.5;
/// Power grids keep within this share of their frequency, and their higher harmonics are too weak to matter.
constexpr double mains_tolerance = 2e-3;
constexpr Count highest_mains_harmonic = 20;

/// The DM is near 0, and known well enough to say so. With a small error, the line is drawn half-way to the nearest
/// pulsars, or lower if those would otherwise cross it. With a larger one it rises to three errors, but never to where
/// many pulsars are. Beyond that the data cannot tell.
bool is_near_dm_zero(const PeriodicCandidate& row, double least_dm) {
    const double nearest = 1.2 * least_dm;
    const double limit = std::max(std::min(nearest / 2, nearest - 2.3 * row.dm_error),
                                  std::min(4 * row.dm_error - least_dm, 3 * least_dm));
    return row.dm < limit && row.dm_error < 4 * least_dm;
}

/// The fit stays in the range that was searched, which need not hold DM 0.
bool is_better_at_dm_zero(const FoldedCandidate& source) {
    return source.candidate.dm_sigma > 3 && source.share_at_dm(0) > 1.1;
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

bool is_dispersed(const FoldedCandidate& source) {
    const PeriodicCandidate& row = source.candidate;
    return row.dm_sigma >= plainly_dispersed && row.dm >= 1 && !is_better_at_dm_zero(source);
}

bool is_narrowband(const FoldedCandidate& source) {
    return source.candidate.band_share < least_band_share &&
           !(is_dispersed(source) && source.fit->spread_in_band().snr_elsewhere >= least_snr_elsewhere);
}

bool is_borne_out(const FoldedCandidate& source) {
    if (source.fit->evidence() >= least_confirming_snr) return true;
    // A source that is brief or accelerated is not steady. Nor does one look so beside a far brighter source. Only a
    // fast fold of few turns can mistake sparks for it, and those are not dispersed.
    const bool many_turns = source.turns > 8 * static_cast<double>(source.fit->spread_in_time().rows);
    return source.fit->snr_in_band() >= least_confirming_snr &&
           (many_turns || source.candidate.method != search_method::ffa || is_dispersed(source));
}

std::string reason_against(const FoldedCandidate& source, const VerdictRules& rules) {
    const PeriodicCandidate& row = source.candidate;
    const bool dispersed = is_dispersed(source);
    if (is_narrowband(source)) return fmt::format("in only {:.0f} % of the band", 100 * row.band_share);
    if (row.mains_harmonic > 0 && !dispersed) {
        return fmt::format("harmonic {} of the mains at {:.0f} Hz", row.mains_harmonic,
                           row.frequency / static_cast<double>(row.mains_harmonic));
    }
    const auto is_mains = [&](Count number) {
        return mains_harmonic_of(static_cast<double>(number) * row.frequency) > 0;
    };
    if (!dispersed && source.fit->share_without(is_mains).value < 0.6) return "made of harmonics of the mains";
    if (rules.least_dm > 0 && (is_better_at_dm_zero(source) || is_near_dm_zero(row, rules.least_dm)))
        return undispersed_reason;
    const Spread time = source.fit->spread_in_time();
    // Two pulses, however dispersed, give no period.
    const bool recurs = time.share * source.turns > least_time_rows / 2;
    if (dispersed && recurs && source.search_sigma >= rules.threshold) return "";
    if (time.share < even_time_share && time.share * static_cast<double>(time.rows) < least_time_rows)
        return fmt::format("present for only {:.0f} % of the time", 100 * time.share);
    if (!dispersed && rules.beams >= 3 && row.beams >= 3 && row.beam_share > 0.5)
        return fmt::format("in {} beams at once", row.beams);
    return "";
}

}  // namespace skymill
