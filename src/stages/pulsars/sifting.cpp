// Candidate sifting: reduces the peaks of the searches to one for each source. Each beam's Fourier peaks are sifted
// (fourier_sifting.cpp), and then together with its fast folds (joint_sifting.cpp). This file joins the beams, and sets
// aside what the peaks alone show to be interference.

#include "stages/pulsars/sifting.h"

#include <cmath>
#include <map>
#include <numbers>

#include "core/thread_pool.h"
#include "stages/pulsars/fourier_sifting.h"
#include "stages/pulsars/joint_sifting.h"

namespace skymill {
namespace {

/// Whether `least_hits` DM trials lie close enough together that a real source would show in all of them. They do if
/// the furthest smears the highest harmonic by less than a quarter of its period, which costs it a fifth of its power.
/// The trials of fast folding are further apart.
bool neighbours_would_show(const Peak& peak, const SiftRules& rules) {
    const double smearing = peak.dm_step * static_cast<double>(rules.least_hits - 1) * rules.sweep;
    return !peak.is_fold() && smearing * peak.frequency * peak.harmonics() < 0.25;
}

/// A wide pulse in a narrow band is about as strong at any DM, so a real pulsar's best trial can be near 0 by chance.
double dm_error_of(const Peak& peak, double sweep) {
    if (peak.is_fold()) return std::hypot(2 * peak.duty / (peak.frequency * peak.snr * sweep), peak.dm_step);
    // An error of d in DM costs each harmonic the share (pi f sweep d)^2 / 3 of its power.
    double curvature = 0;
    for (Count i = 0; i < std::ssize(peak.powers); ++i) {
        const double frequency = peak.frequency * static_cast<double>(i + 1);
        curvature += std::max(peak.powers[i] - 1.0, 0.0) * std::pow(std::numbers::pi * frequency * sweep, 2) / 3;
    }
    return 1 / std::sqrt(2 * curvature * peak.noise.averaged);
}

double snr_of(const Peak& peak) {
    return peak.is_fold() ? peak.snr : std::sqrt(2 * std::max(peak.power() - peak.harmonics(), 0.0));
}

/// Joins sources that other beams saw at the same frequency, at a DM that smears them by less than half a turn.
std::vector<SiftedSource> merged_across_beams(std::vector<SiftedSource> sources, const SiftRules& rules) {
    std::ranges::sort(sources, is_stronger_peak, &SiftedSource::peak);
    if (rules.beams == 1) return sources;
    std::vector<SiftedSource> merged;
    for (SiftedSource& source : sources) {
        const auto same = std::ranges::find_if(merged, [&](const SiftedSource& known) {
            const bool other_dm = std::abs(known.peak.dm - source.peak.dm) * rules.sweep * known.peak.frequency > 0.5;
            return known.peak.beam != source.peak.beam && !other_dm && is_multiple(known.peak, source.peak, 1);
        });
        if (same == merged.end()) {
            source.beam_share = 0;
            merged.push_back(std::move(source));
        } else if (source.peak.sigma >= 0) {
            same->beams = std::min(same->beams + 1, rules.beams);
            if (3 * snr_of(source.peak) < snr_of(same->peak)) continue;
            same->beam_share = std::min(same->beam_share + 1 / static_cast<double>(rules.beams - 1), 1.0);
        }
    }
    return merged;
}

}  // namespace

Sifted sift_peaks(const std::vector<Peak>& peaks, const SiftRules& rules) {
    struct Beam {
        std::vector<const Peak*> sums;
        std::vector<const Peak*> folds;
        std::vector<SiftedSource> sources;
    };
    std::map<double, Beam> beams;
    for (const Peak* peak : strongest_first(peaks))
        (peak->is_fold() ? beams[peak->beam].folds : beams[peak->beam].sums).push_back(peak);

    parallel_for(std::ssize(beams), [&](Count index) {
        Beam& beam = std::next(beams.begin(), index)->second;
        const SpectralLines lines(beam.sums);
        beam.sources = sift_with_folds(sift_fourier_peaks(beam.sums, lines, rules), beam.folds, lines, rules);
    });

    Sifted sifted;
    std::vector<SiftedSource> all;
    for (auto& [coordinate, beam] : beams) {
        sifted.full_beams += std::ssize(beam.sources) >= most_sifted_sources ? 1 : 0;
        std::ranges::move(beam.sources, std::back_inserter(all));
    }
    SiftRules across = rules;
    across.beams = std::max<Count>(rules.beams, std::ssize(beams));
    for (SiftedSource& source : merged_across_beams(std::move(all), across)) {
        const Peak& peak = source.peak;
        // A weak source is too faint for either test.
        const bool too_few = peak.sigma >= 0 && source.dm_hits < rules.least_hits && neighbours_would_show(peak, rules);
        const bool undispersed =
            peak.sigma >= 0 && peak.dm < rules.least_dm && dm_error_of(peak, rules.sweep) < 2 * rules.least_dm;
        (undispersed ? sifted.undispersed
         : too_few   ? sifted.in_too_few_trials
                     : sifted.sources)
            .push_back(std::move(source));
    }
    return sifted;
}

std::vector<PeriodicCandidate> as_candidates(const std::vector<SiftedSource>& sources, Count first_id) {
    std::vector<PeriodicCandidate> candidates;
    candidates.reserve(sources.size());
    for (const auto& [peak, fold, dm_hits, beams, beam_share] : sources) {
        const double frequency = fold && peak.acceleration == 0 && !peak.is_chirp() ? fold->frequency : peak.frequency;
        candidates.push_back({.id = first_id + std::ssize(candidates),
                              .method = peak.is_fold()    ? search_method::ffa
                                        : peak.is_chirp() ? search_method::fdas
                                                          : search_method::fourier,
                              .period = 1 / frequency,
                              .frequency = frequency,
                              .dm = peak.dm,
                              .acceleration = peak.acceleration,
                              .sigma = peak.sigma,
                              .harmonics = std::ssize(peak.powers),
                              .width = fold ? fold->duty / frequency : not_measured,
                              .beam = peak.beam,
                              .beams = beams,
                              .dm_hits = dm_hits,
                              .beam_share = beam_share,
                              .jerk = peak.jerk,
                              .span_start = peak.span_start,
                              .span_length = peak.span_length});
    }
    return candidates;
}

}  // namespace skymill
