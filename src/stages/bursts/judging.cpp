// Tells pulses from the sky from interference: by their dispersion, by their spread over the channels, and by multibeam
// coincidence. Also groups the pulses of one source.

#include "stages/bursts/judging.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numeric>

namespace skymill {
namespace {

/// A DM must lower chi-squared by this much to be believed. Noise does that to one undispersed pulse in a thousand.
/// It takes twice as much where the band was chosen too, or where the noise is not white and so less well known.
constexpr double least_dispersion_gain = 10;
/// In a bright pulse it must also lower it by this share, which a sweep of half its width does. Less than that may
/// come from a shape that changes across the band.
constexpr double least_share_of_gain = 0.02;
/// A pulse is in too few channels if the rest of its band has less than this share of its S/N, and is no detection.
constexpr double least_share_of_rest = 0.5;
constexpr double least_snr_of_rest = 5;

/// A pulse from the sky can lie between two beams, so it takes three to mark one as interference.
constexpr Count least_coincident_beams = 3;
/// Interference enters through the far sidelobes, and is about as strong in every beam. A bright pulse from the sky
/// spills into other beams with less than this share of its S/N.
constexpr double least_share_in_other_beam = 0.25;

/// Rows are of one source if their DMs agree within this many errors. A source's pulses also differ in shape, which
/// moves their best DMs by up to that share.
constexpr double errors_in_group = 4;
constexpr double share_in_group = 0.02;

double error_of(const Burst& burst) {
    return std::isnan(burst.dm_error) ? 0 : burst.dm_error;
}

bool are_coincident(const Burst& a, const Burst& b, double sweep) {
    // Otherwise interference of seconds would coincide with every pulse during it.
    constexpr double most_width_ratio = 4;
    if (std::max(a.width, b.width) > most_width_ratio * std::min(a.width, b.width)) return false;
    const double smear = std::isnan(a.dm) ? 0 : (a.dm - b.dm) * sweep;
    const double slack = a.width + b.width;
    const bool same_dm = std::abs(smear) <= 2 * slack + errors_in_group * std::hypot(error_of(a), error_of(b)) * sweep;
    // An error in DM moves the time at the highest channel, by up to the error in the sweep.
    return same_dm && b.time - a.time >= std::min(smear, 0.0) - slack &&
           b.time - a.time <= std::max(smear, 0.0) + slack;
}

}  // namespace

std::string reason_against(const PulseFit& fit, const SweptBand& band, double threshold, bool dedispersed) {
    if (fit.snr_of_rest < std::min(least_share_of_rest * fit.snr, least_snr_of_rest)) {
        return fmt::format("narrowband: without its brightest channels, its S/N is {:.1f}",
                           std::max(fit.snr_of_rest, 0.0));
    }
    const double needed =
        std::max(least_dispersion_gain * (fit.partial || fit.drifting ? 2 : 1), least_share_of_gain * fit.chi_squared);
    if (!dedispersed && band.size() > 1 && fit.dispersion_gain < needed) {
        return fmt::format("undispersed: at DM 0 its S/N is {:.1f}", fit.snr_dm0);
    }
    return fit.least_snr < threshold ? "too wide to be told from a drift in so short a recording" : "";
}

std::vector<BeamCoincidence> compare_beams(const std::vector<Burst>& bursts, Count beams, double coincidence,
                                           double sweep) {
    if (beams == 1) return std::vector<BeamCoincidence>(bursts.size());
    // Rows are filed by the octave of their reach in time, so that a wide one does not slow the search for the others.
    const auto reach_of = [&](const Burst& burst) {
        return 3 * burst.width + errors_in_group * error_of(burst) * sweep;
    };
    std::map<int, std::multimap<double, const Burst*>> octaves;
    for (const Burst& burst : bursts) octaves[std::ilogb(reach_of(burst))].emplace(burst.time, &burst);

    std::vector<BeamCoincidence> found;
    found.reserve(bursts.size());
    for (const Burst& burst : bursts) {
        std::map<double, double> snr_in_beam;
        for (const auto& [octave, rows] : octaves) {
            const double distance = std::ldexp(2.0, octave) + reach_of(burst);
            const auto end = rows.upper_bound(burst.time + distance);
            for (auto row = rows.lower_bound(burst.time - distance); row != end; ++row) {
                const Burst& other = *row->second;
                if (are_coincident(burst, other, sweep))
                    snr_in_beam[other.beam] = std::max(snr_in_beam[other.beam], other.snr);
            }
        }
        double highest = 0;
        for (const auto& [beam, snr] : snr_in_beam) highest = std::max(highest, snr);
        const Count alike = std::ranges::count_if(
            snr_in_beam, [&](const auto& entry) { return entry.second >= least_share_in_other_beam * highest; });
        const bool marked =
            alike >= least_coincident_beams && static_cast<double>(alike) > coincidence * static_cast<double>(beams);
        found.push_back({std::ssize(snr_in_beam), marked ? alike : 0});
    }
    return found;
}

void group_by_dm(std::vector<Burst>& bursts) {
    std::vector<const Burst*> leaders;
    for (Burst& burst : bursts) {
        burst.group = no_group;
        if (burst.interference) continue;
        double nearest = 1;
        for (Count group = 0; group < std::ssize(leaders); ++group) {
            const Burst& leader = *leaders[group];
            const double allowed =
                errors_in_group * std::hypot(error_of(leader), error_of(burst)) + share_in_group * leader.dm;
            const double distance =
                std::isnan(burst.dm) || burst.dm == leader.dm ? 0 : std::abs(burst.dm - leader.dm) / allowed;
            if (distance >= nearest) continue;
            nearest = distance;
            burst.group = group;
        }
        if (burst.group != no_group) continue;
        burst.group = std::ssize(leaders);
        leaders.push_back(&burst);
    }
}

}  // namespace skymill
