// Chooses how far a fold may move a candidate's period and DM, and turns the corrections that refine.cpp finds, which
// are in turns of the pulse, back into seconds and DM.

#include "stages/folding/candidate_refinement.h"

#include <algorithm>
#include <utility>

namespace skymill {
namespace {

/// Period and DM are refined as far as moves the pulse by this many turns, over the recording or across the band. One
/// turn over the recording is one Fourier bin, and no search is coarser than that.
constexpr double most_turns = 1;
/// A search that summed H harmonics has placed the pulse to within this many turns divided by H. Looking further would
/// only let a brighter source at a nearby period draw the fold to itself.
constexpr double turns_by_harmonics = 3;
/// The period changes by no more than this share. With few turns in the recording, a whole turn of drift would
/// otherwise reach another period altogether.
constexpr double most_period_change = 1.0 / 8;
constexpr Count dm_curve_points = 129;

}  // namespace

Count dm_curve_length(const FoldLayout& layout) {
    return layout.subbands() > 1 ? dm_curve_points : 1;
}

FoldedCandidate refine_candidate(const PeriodicCandidate& candidate, double dm, FoldCube cube, const FoldLayout& layout,
                                 const RefinementRules& rules) {
    const bool has_band = layout.subbands() > 1;
    const double turns_per_dm = layout.delay(0, 1, rules.dispersion_constant) / candidate.period;
    const double dm_per_turn = turns_per_dm > 0 ? 1 / turns_per_dm : 0;
    const auto dm_at = [&](double sweep) { return std::max(dm + sweep * dm_per_turn, 0.0); };

    // The curve spans two turns of sweep, and starts no lower than DM 0.
    const double least_sweep = has_band ? std::max(-most_turns, -dm * turns_per_dm) : 0;
    FoldedCandidate folded{candidate};
    std::vector<double> sweeps;
    for (Count i = 0; i < dm_curve_length(layout); ++i) {
        sweeps.push_back(least_sweep + 2 * most_turns * static_cast<double>(i) / (dm_curve_points - 1));
        folded.dm_trials.push_back(static_cast<float>(dm_at(sweeps.back())));
    }

    const auto harmonics = static_cast<double>(std::max<Count>(candidate.harmonics, 1));
    const double reach = std::min(most_turns, turns_by_harmonics / harmonics);
    const RefineRange range{std::min(reach, cube.turns * most_period_change), std::max(least_sweep, -reach),
                            has_band ? reach : 0};
    folded.fold = refine_fold(std::move(cube), rules.search ? range : RefineRange{}, sweeps);

    PeriodicCandidate& refined = folded.candidate;
    refined.period /= 1 - refined.period * folded.fold.drift / layout.duration();
    refined.frequency = 1 / refined.period;
    if (has_band) refined.dm = dm_at(folded.fold.sweep);
    refined.fold_snr = folded.fold.snr;
    refined.width = folded.fold.width * refined.period;
    return folded;
}

}  // namespace skymill
