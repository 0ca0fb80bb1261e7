// Candidate sifting: reduces the peaks of a Fourier search to one for each source. A pulsar gives peaks at many DMs,
// accelerations, harmonics and fractions of its frequency (Lorimer & Kramer 2005, Handbook of Pulsar Astronomy, chapter
// 6). In place of a list of frequency ratios, each peak is judged by its own harmonics: those that a known source
// accounts for are taken out, and its significance is computed again from the rest. The most significant peak then
// becomes the next source, until none passes the threshold.
//
// Margins that are called empirical follow from no theory: after changing one, run the tests of tests/stages/pulsars,
// which require one row for a bright pulsar and a second for a faint one beside it.

#include "stages/pulsars/sifting.h"

#include <cmath>
#include <map>
#include <numbers>
#include <queue>
#include <set>

#include "astro/constants.h"
#include "core/thread_pool.h"
#include "stages/pulsars/harmonic_search.h"

namespace skymill {
namespace {

/// Peaks within this many Fourier bins of each other are at the same frequency. PRESTO's sifting uses the same number.
constexpr double tolerance = 1.1;
/// A search sums at most 32 harmonics, so a peak cannot be at a higher harmonic of another peak's sum.
constexpr Count deepest_subharmonic = 32;
/// A source explains its harmonics up to this one, which is enough for a pulse a thousandth of a turn wide.
constexpr double highest_harmonic = 1024;
/// A harmonic above the Nyquist frequency is weakened by the sampling, so its alias is followed only up to this one.
constexpr double highest_aliased_harmonic = 64;
/// A peak that owes most of its power to known sources may consist of their sidelobes, so what is left must pass the
/// threshold by this many sigma. The number is empirical.
constexpr double wing_margin = 3;
/// The place of a harmonic grows more uncertain with its number. A source stops explaining high harmonics once their
/// uncertain ranges would cover more than this share of the spectrum, for it would then hide other sources by chance.
constexpr double most_cover = 0.1;

/// Divides the harmonics of a peak into those that it shares with a frequency `factor` times as high, and its own.
struct HarmonicShares {
    HarmonicShares(const Peak& peak, Count factor) {
        for (Count harmonic = factor; harmonic <= std::ssize(peak.powers); harmonic += factor) {
            shared_power += peak.powers[harmonic - 1];
            ++shared;
        }
        own_power = peak.power() - shared_power;
        own = peak.harmonics() - shared;
    }

    /// Whether its own harmonics have less than `share` of the mean power above noise that the shared ones have.
    bool own_is_below(double share) const { return own_power / own - 1 < share * (shared_power / shared - 1); }

    double shared_power = 0;
    double shared = 0;
    double own_power = 0;
    double own = 0;
};

/// How far in Hz the fundamental of `source` drifts to either side in the acceleration trial of `other`.
double spread(const Peak& source, const Peak& other) {
    return source.frequency * std::abs(source.acceleration - other.acceleration) / (2 * light_speed * other.resolution);
}

/// Whether `other` is at `multiple` times the frequency of `source`.
bool is_multiple(const Peak& source, const Peak& other, double multiple) {
    const double reach = tolerance * (multiple * source.resolution / source.harmonics() + other.resolution) / 2;
    return std::abs(other.frequency - multiple * source.frequency) <=
           std::max(reach, tolerance * other.resolution) + multiple * spread(source, other);
}

/// Whether a harmonic of `source`, with its sidelobes, accounts for power that `other` has at `frequency`.
bool covers(const Peak& source, const Peak& other, double frequency) {
    const double harmonic = std::round(frequency / source.frequency);
    if (harmonic < 1 || harmonic > highest_harmonic) return false;
    const double power = source.powers[static_cast<Count>(std::min(harmonic, source.harmonics())) - 1];
    // At d bins from a line its sidelobes have 1 / (pi d)^2 of its power, and the noise scatters by 1 / sqrt(averaged).
    // With 4 in place of pi, this is the distance at which they have fallen to 1.6 times that scatter.
    const double sidelobes = std::sqrt(std::max(power - 1, 0.0) * std::sqrt(source.noise.averaged)) / 4;
    const double doubt = harmonic * (source.resolution / (2 * source.harmonics()) + spread(source, other));
    if (harmonic > 2 * std::max(source.harmonics(), 8.0) && 2 * doubt > most_cover * source.frequency) return false;
    return std::abs(frequency - harmonic * source.frequency) <= doubt + (tolerance + sidelobes) * other.resolution;
}

/// As `covers`, but also for the harmonics that are aliased to `frequency` from beyond the Nyquist frequency.
bool covers_or_aliases(const Peak& source, const Peak& other, double frequency) {
    if (covers(source, other, frequency)) return true;
    if (other.sampling == 0) return false;
    for (const double true_frequency :
         {other.sampling - frequency, other.sampling + frequency, 2 * other.sampling - frequency}) {
        if (true_frequency > highest_aliased_harmonic * source.frequency) return false;
        if (covers(source, other, true_frequency)) return true;
    }
    return false;
}

/// The power of the harmonics of `peak` that no source accounts for, and their count. Multiples of `factor` are left
/// out too, if it is given.
std::pair<double, double> unexplained(const Peak& peak, const std::vector<SiftedSource>& sources,
                                      Count factor = unknown_length) {
    double power = 0;
    double harmonics = 0;
    for (Count harmonic = 1; harmonic <= std::ssize(peak.powers); ++harmonic) {
        const double frequency = peak.frequency * static_cast<double>(harmonic);
        const auto explains = [&](const SiftedSource& source) {
            return covers_or_aliases(source.peak, peak, frequency);
        };
        if (harmonic % factor == 0 || std::ranges::any_of(sources, explains)) continue;
        power += peak.powers[harmonic - 1];
        ++harmonics;
    }
    return {power, harmonics};
}

/// The significance of `peak` without the harmonics that `sources` account for; negative if none is left.
double own_sigma(const Peak& peak, const std::vector<SiftedSource>& sources, double threshold) {
    const auto [power, harmonics] = unexplained(peak, sources);
    if (harmonics == peak.harmonics()) return peak.sigma;
    if (harmonics == 0) return -1;
    const double sigma = std::min(peak.noise.sigma(power, harmonics), peak.sigma);
    const bool mostly_borrowed = 2 * (power - harmonics) < peak.power() - peak.harmonics();
    return sigma == 0 || (mostly_borrowed && sigma < threshold + wing_margin) ? -1 : sigma;
}

/// The peaks of one beam.
class BeamSifter {
public:
    /// `peaks` are strongest first.
    explicit BeamSifter(std::vector<const Peak*> peaks) : strongest_first_(peaks), by_frequency_(std::move(peaks)) {
        std::ranges::stable_sort(by_frequency_, {}, &Peak::frequency);
    }

    /// Takes as the next source, again and again, the peak that is most significant without the harmonics of the
    /// sources so far.
    std::vector<SiftedSource> sources(double threshold) const {
        // This is the lazy greedy algorithm. The queue holds each peak's sigma as it was last computed. A new source
        // can only lower it, so just the top peak needs computing again: if its sigma has not fallen, it is the best.
        // The second member is the peak's index, negated so that the earlier of two equal peaks comes first.
        std::priority_queue<std::pair<double, Count>> waiting;
        for (Count i = 0; i < std::ssize(strongest_first_); ++i) {
            const Peak& peak = *strongest_first_[i];
            if (peak.sigma >= threshold && !is_subharmonic(peak)) waiting.emplace(peak.sigma, -i);
        }
        std::vector<SiftedSource> found;
        while (!waiting.empty() && std::ssize(found) < most_sources) {
            const auto [last_sigma, place] = waiting.top();
            waiting.pop();
            const Peak& peak = *strongest_first_[-place];
            const double sigma = own_sigma(peak, found, threshold);
            if (sigma < last_sigma) {
                if (sigma >= threshold) waiting.emplace(sigma, place);
                continue;
            }
            Peak fundamental = fundamental_of(peak, sigma, found, threshold);
            fundamental.sigma = own_sigma(fundamental, found, threshold);
            found.push_back({fundamental, dm_hits(fundamental)});
        }
        return found;
    }

private:
    static constexpr Count most_sources = 1000;

    /// The peaks within twice the tolerance of `frequency`.
    std::span<const Peak* const> near(double frequency, double resolution) const {
        const double reach = 2 * tolerance * resolution;
        return {std::ranges::lower_bound(by_frequency_, frequency - reach, {}, &Peak::frequency),
                std::ranges::upper_bound(by_frequency_, frequency + reach, {}, &Peak::frequency)};
    }

    /// The harmonics of a narrow pulse are all alike, so a sum that starts at the second or third can win by chance.
    /// The fundamental is the lowest frequency whose other harmonics are plainly there too.
    const Peak& fundamental_of(const Peak& strongest, double sigma, const std::vector<SiftedSource>& known,
                               double threshold) const {
        // The other harmonics must have this share of the power of the shared ones. It is empirical: a narrow pulse
        // gives about 1, and a subharmonic about 0.
        constexpr double least_own_share = 0.4;
        // The chance that noise gives their power must also be below e^-12, since dozens of sums are tried.
        constexpr double most_log_chance = -12;
        const double least_sigma = std::max(threshold, sigma / 2);
        for (Count factor = deepest_subharmonic; factor >= 2; --factor) {
            const Peak* best = nullptr;
            const auto multiple = static_cast<double>(factor);
            for (const Peak* lower : near(strongest.frequency / multiple, strongest.resolution)) {
                if (lower->harmonics() < multiple || lower->sigma < least_sigma) continue;
                if (!is_multiple(*lower, strongest, multiple) || (best != nullptr && is_stronger_peak(*best, *lower)))
                    continue;
                if (HarmonicShares(*lower, factor).own_is_below(least_own_share) || is_subharmonic(*lower)) continue;
                if (own_sigma(*lower, known, threshold) < least_sigma) continue;
                const auto [power, harmonics] = unexplained(*lower, known, factor);
                if (harmonics > 0 && lower->noise.log_chance(power, harmonics) < most_log_chance) best = lower;
            }
            if (best != nullptr) return *best;
        }
        return strongest;
    }

    Count dm_hits(const Peak& source) const {
        if (std::isnan(source.dm)) return 1;
        std::set<double> trials;
        for (const Peak* other : near(source.frequency, source.resolution)) {
            if (is_multiple(source, *other, 1)) trials.insert(other->dm);
        }
        return std::ssize(trials);
    }

    std::vector<const Peak*> strongest_first_;
    std::vector<const Peak*> by_frequency_;
};

/// Whether `least_hits` DM trials lie close enough together that a real source would show in all of them. They do if
/// the furthest smears the highest harmonic by less than a quarter of its period, which costs it a fifth of its power.
bool neighbours_would_show(const Peak& peak, const SiftRules& rules) {
    const double smearing = peak.dm_step * static_cast<double>(rules.least_hits - 1) * rules.sweep;
    return smearing * peak.frequency * peak.harmonics() < 0.25;
}

/// Whether the peak is below `least_dm`, and its DM is known well enough to say so. A wide pulse in a narrow band is
/// about as strong at any DM, so a real pulsar's best trial can be near 0 by chance.
bool is_undispersed(const Peak& peak, const SiftRules& rules) {
    // An error of d in DM costs each harmonic the share (pi f sweep d)^2 / 3 of its power.
    double curvature = 0;
    for (Count i = 0; i < std::ssize(peak.powers); ++i) {
        const double frequency = peak.frequency * static_cast<double>(i + 1);
        curvature += std::max(peak.powers[i] - 1.0, 0.0) * std::pow(std::numbers::pi * frequency * rules.sweep, 2) / 3;
    }
    const double dm_error = 1 / std::sqrt(2 * curvature * peak.noise.averaged);
    return peak.dm < rules.least_dm && dm_error < 2 * rules.least_dm;
}

/// Joins sources that other beams saw at the same frequency, at a DM that smears them by less than half a turn.
std::vector<SiftedSource> merged_across_beams(std::vector<SiftedSource> sources, double sweep) {
    std::ranges::sort(sources, is_stronger_peak, &SiftedSource::peak);
    std::vector<SiftedSource> merged;
    for (SiftedSource& source : sources) {
        const auto same = std::ranges::find_if(merged, [&](const SiftedSource& known) {
            const bool other_dm = std::abs(known.peak.dm - source.peak.dm) * sweep * known.peak.frequency > 0.5;
            return known.peak.beam != source.peak.beam && !other_dm && is_multiple(known.peak, source.peak, 1);
        });
        if (same == merged.end()) {
            merged.push_back(std::move(source));
        } else {
            ++same->beams;
        }
    }
    return merged;
}

}  // namespace

Sifted sift_peaks(const std::vector<Peak>& peaks, const SiftRules& rules) {
    std::vector<const Peak*> ordered;
    ordered.reserve(peaks.size());
    for (const Peak& peak : peaks) ordered.push_back(&peak);
    std::ranges::sort(ordered, [](const Peak* a, const Peak* b) { return is_stronger_peak(*a, *b); });
    std::map<double, std::vector<const Peak*>> beams;
    for (const Peak* peak : ordered) beams[peak->beam].push_back(peak);

    std::vector<std::vector<SiftedSource>> found(beams.size());
    parallel_for(std::ssize(beams), [&](Count beam) {
        found[beam] = BeamSifter(std::next(beams.begin(), beam)->second).sources(rules.threshold);
    });

    Sifted sifted;
    for (const std::vector<SiftedSource>& beam : found) {
        for (const SiftedSource& source : beam) {
            const bool too_few = source.dm_hits < rules.least_hits && neighbours_would_show(source.peak, rules);
            (is_undispersed(source.peak, rules) ? sifted.undispersed
             : too_few                          ? sifted.in_too_few_trials
                                                : sifted.sources)
                .push_back(source);
        }
    }
    for (auto* list : {&sifted.sources, &sifted.undispersed, &sifted.in_too_few_trials}) {
        *list = merged_across_beams(std::move(*list), rules.sweep);
    }
    return sifted;
}

std::vector<PeriodicCandidate> as_candidates(const std::vector<SiftedSource>& sources, Count first_id) {
    std::vector<PeriodicCandidate> candidates;
    candidates.reserve(sources.size());
    for (const auto& [peak, dm_hits, beams] : sources) {
        candidates.push_back({.id = first_id + std::ssize(candidates),
                              .method = search_method::fourier,
                              .period = 1 / peak.frequency,
                              .frequency = peak.frequency,
                              .dm = peak.dm,
                              .acceleration = peak.acceleration,
                              .sigma = peak.sigma,
                              .harmonics = std::ssize(peak.powers),
                              .beam = peak.beam,
                              .beams = beams,
                              .dm_hits = dm_hits});
    }
    return candidates;
}

}  // namespace skymill
