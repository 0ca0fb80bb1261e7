// How finely a candidate is folded. Most of the hundreds are noise, so a weak one gets only the resolution at which it
// was found. A strong one may be narrower than its search could tell, and one that the user gave is folded exactly.

#include "stages/folding/fold_targets.h"

#include <cmath>

namespace skymill {
namespace {

/// Enough for a duty cycle of 0.2 %.
constexpr Count finest_bins = 1024;
/// Fewer bins would not show their own noise well.
constexpr Count least_bins = 32;
/// A sum of this many harmonics may have had more to give.
constexpr Count many_harmonics = 16;

double wanted_bins(const PeriodicCandidate& candidate, double samples, Count shown) {
    const double duty = searched_duty(candidate);
    if (is_weak(candidate))
        return std::min(std::isnan(candidate.width) ? 4 / duty : std::min(2 / duty, finest_bins / 2.0), 2 * samples);
    const bool may_be_narrower = duty == 0 || candidate.sigma > saturating_sigma ||
                                 (std::isnan(candidate.width) && candidate.harmonics >= many_harmonics);
    const double for_pulse = std::min(may_be_narrower ? finest_bins : 4 / duty, samples);
    return std::max(for_pulse,
                    duty == 0 ? static_cast<double>(shown) : std::min<double>(static_cast<double>(shown), 4 * samples));
}

}  // namespace

double searched_duty(const PeriodicCandidate& candidate) {
    if (candidate.method == search_method::given) return 0;
    if (candidate.width > 0) return candidate.width / candidate.period;
    return candidate.harmonics > 0 ? 0.5 / static_cast<double>(candidate.harmonics) : 0;
}

Count most_fold_bins(const FoldLayout& layout) {
    Count bins = layout.bins;
    while (bins < finest_bins) bins *= 2;
    return bins;
}

FoldTarget fold_target(const PeriodicCandidate& candidate, Count multiple, double smearing, const FoldLayout& layout) {
    FoldTarget target{.period = candidate.period * static_cast<double>(multiple),
                      .acceleration = candidate.acceleration,
                      .jerk = candidate.jerk,
                      .bins = most_fold_bins(layout)};
    const double wanted = wanted_bins(candidate, candidate.period / layout.time.step, layout.bins);
    while (target.bins % 2 == 0 && static_cast<double>(target.bins) >= 2 * std::max<double>(wanted, least_bins))
        target.bins /= 2;

    const double bin = target.period / static_cast<double>(target.bins);
    const bool exact = searched_duty(candidate) == 0;
    const double blur =
        exact ? bin / 16 : std::min(std::max(is_weak(candidate) ? bin : bin / 2, smearing / 2), target.period / 4);
    while (target.downsampling < layout.most_downsampling &&
           static_cast<double>(2 * target.downsampling) * layout.time.step <= blur) {
        target.downsampling *= 2;
    }
    target.smearing = exact ? 0 : std::max(blur, layout.time.step) * (is_weak(candidate) ? 2 : 1);
    return target;
}

}  // namespace skymill
