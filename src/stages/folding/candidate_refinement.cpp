// Chooses how far a fold may move a candidate, tests the multiples and fractions of its period, and turns the
// corrections of the fit, which are in turns of the pulse, back into seconds and DM.

#include "stages/folding/candidate_refinement.h"

#include <cmath>
#include <optional>
#include <utility>

#include "astro/constants.h"
#include "stages/folding/fold_targets.h"
#include "stages/folding/sparks.h"
#include "stages/pulsars/significance.h"

namespace skymill {
namespace {

/// Period and DM are refined as far as moves the pulse by this many turns, over the recording or across the band. One
/// turn over the recording is one Fourier bin, and no search is coarser than that.
constexpr double most_turns = 1;
/// A search has placed the pulse to within this many of the widths that it saw. Looking further would only let a
/// brighter source at a nearby period draw the fold to itself.
constexpr double reach_in_widths = 6;
/// The searches do not see how narrow a bright pulse is, so one that passes the usual threshold may always move by this
/// many turns.
constexpr double least_strong_reach = 3.0 / 16;
/// The period changes by no more than this share. With few turns in the recording, a whole turn of drift would
/// otherwise reach another period altogether.
constexpr double most_period_change = 1.0 / 8;
/// A weak candidate whose nearest maximum is below this S/N is noise, and is looked at no further.
constexpr double promising_snr = 7;
/// A fold tries this many phases, widths, periods, derivatives and DMs for each trial of the search that it follows.
constexpr double fold_trials = 1000;
/// Fast folding knows its noise only to half an octave, so a narrower bump can pass for a pulse as wide as this. The
/// fold then decides alone.
constexpr double doubtful_duty = 0.1;
/// The fit leaves the baseline out only if that gives so many times the S/N.
constexpr double plain_gain = 1.25;
/// The baseline leaves ragged pieces of a pulse that is wider than this many seconds, and those would pass for sparks.
/// So no sparks are removed from its fold.
constexpr double ragged_width = 0.7;
constexpr Count dm_curve_points = 129;

/// A fold while it is refined.
class Refinement {
public:
    Refinement(const PeriodicCandidate& candidate, const CandidateFold& fold, const FoldLayout& layout,
               const RefinementRules& rules, Corrections start = {})
        : candidate_(candidate), layout_(layout), rules_(rules), target_(fold.target), cube_(std::move(fold.cube)) {
        cube_.remove_means();
        if (rules.search && may_hold_sparks(cube_)) set_sparks_aside(start);
        fit_ = std::make_shared<FoldFit>(cube_, range(), start);
    }

    /// Puts the baseline back, unless it is so full of interference that it brings in more noise than it holds of the
    /// pulse.
    void restore(const SlowBaseline* baseline, Corrections start = {}) {
        if (baseline == nullptr || !baseline->affects(target_.period)) return;
        FoldCube restored;
        const auto fit_restored = [&] {
            restored = cube_;
            baseline->restore(restored, target_, rules_.dispersion_constant);
            restored.remove_means();
            return std::make_shared<FoldFit>(restored, range(), start);
        };
        auto fit = fit_restored();
        if (fit_->evidence() > plain_gain * fit->evidence()) return;
        if (with_sparks_ && fit->pulse().width * target_.period > ragged_width) {
            cube_ = std::move(*with_sparks_);
            with_sparks_.reset();
            fit = fit_restored();
        }
        plain_ = std::exchange(cube_, std::move(restored));
        fit_ = std::move(fit);
    }

    const FoldFit& fit() const { return *fit_; }
    void search() { fit_->search(cube_); }

    /// Goes to the shortest period at which the profile is the same. Returns whether that is another.
    bool take_fractions() {
        for (const Count prime : {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47}) {
            const auto factor = static_cast<double>(prime);
            while (cube_.samples_per_turn >= 2 * factor && cube_.bins >= 2 * prime && fit_->repeats(prime)) {
                const Corrections now = fit_->corrections();
                target_.period /= factor;
                shortened_by_ *= factor;
                cube_ = cube_.at_fraction(prime);
                if (plain_) plain_ = plain_->at_fraction(prime);
                fit_ = std::make_shared<FoldFit>(cube_, range(), scaled(now, factor));
            }
        }
        return shortened_by_ > 1;
    }

    static Corrections scaled(Corrections corrections, double factor) {
        return {corrections.drift * factor, corrections.bulge * factor, corrections.sweep * factor,
                corrections.twist * factor};
    }

    /// The better of the search's significance and the fold's.
    double sigma() const {
        if (std::isnan(rules_.trials)) return candidate_.sigma;
        const bool doubtful = candidate_.method == search_method::ffa && searched_duty(candidate_) > doubtful_duty;
        return std::max(doubtful ? std::min(candidate_.sigma, 0.0) : candidate_.sigma,
                        fold_sigma(fit_->evidence(), std::fmax(rules_.trials, candidate_.trials)));
    }

    /// It uses the fold up.
    FoldedCandidate result() {
        const double sweep_error = fit_->errors().sweep;
        // The given DM stays if its error is over a quarter of it, and the fit is within three errors of it.
        const double folded_sweep = (target_.dm + rules_.removed_dm) * turns_per_dm();
        if (2 * sweep_error > folded_sweep / 2 && std::abs(fit_->corrections().sweep) < 3 * sweep_error &&
            searched_duty(candidate_) == 0) {
            fit_->keep_sweep(cube_);
        }
        FoldedCandidate folded{candidate_, candidate_.sigma, fit_, turns_per_dm(), cube_.turns, target_};
        folded.layout = &layout_;
        measure(folded.candidate, sweep_error);
        add_profiles(folded);
        add_period_map(folded);
        return folded;
    }

private:
    void set_sparks_aside(Corrections lined_up) {
        // The pulses of a bright source that is not lined up would pass for sparks.
        if (lined_up == Corrections{} && is_roughly_placed()) {
            FoldFit first(cube_, range());
            first.search(cube_);
            lined_up = first.corrections();
        }
        if (target_.period > 2 * ragged_width) with_sparks_ = cube_;
        if (remove_sparks(cube_, lined_up, -dm_at(0) * turns_per_dm())) {
            cube_.remove_means();
        } else {
            with_sparks_.reset();
        }
    }

    bool has_band() const { return layout_.subbands() > 1; }
    bool is_roughly_placed() const { return searched_duty(candidate_) == 0 || candidate_.sigma > saturating_sigma; }
    double turns_per_dm() const { return layout_.delay(0, 1, rules_.dispersion_constant) / target_.period; }
    /// The seconds of period for a turn of drift, and the derivative for a turn of bulge.
    double period_per_drift() const { return target_.period * target_.period / layout_.duration(); }
    double pdot_per_bulge() const { return -8 * std::pow(target_.period / layout_.duration(), 2); }

    double jerk_per_twist() const { return 120 * light_speed * target_.period / std::pow(layout_.duration(), 3); }
    bool fits_jerk() const { return candidate_.method == search_method::fdas || candidate_.jerk != 0; }

    FitRange range() const {
        if (!rules_.search) return {};
        const bool strong = !(candidate_.sigma < default_pulsar_threshold);
        const double reach = is_roughly_placed() ? most_turns
                                                 : std::clamp(reach_in_widths * searched_duty(candidate_),
                                                              strong ? least_strong_reach : 0, most_turns);
        FitRange range{shortened_by_ * std::min(reach, cube_.turns / shortened_by_ * most_period_change)};
        if (fits_jerk()) range.most_twist = range.most_drift;
        if (!has_band()) return range;
        const double sweep = shortened_by_ * (is_weak(candidate_) ? reach : most_turns);
        const double dm = target_.dm + rules_.removed_dm;
        range.least_sweep = std::clamp((rules_.lowest_dm - dm) * turns_per_dm(), -sweep, 0.0);
        range.most_sweep = std::clamp((rules_.highest_dm - dm) * turns_per_dm(), 0.0, sweep);
        return range;
    }

    /// The lower channels show the pulsar as it was earlier, so a part of the drift appears as a sweep.
    double sweep_from_drift() const {
        return -fit_->corrections().drift * layout_.delay(0, target_.dm, rules_.dispersion_constant) /
               layout_.duration();
    }

    double dm_at(double sweep) const {
        return std::max(target_.dm + rules_.removed_dm + (has_band() ? sweep / turns_per_dm() : 0), 0.0);
    }

    void measure(PeriodicCandidate& row, double sweep_error) const {
        const Corrections corrections = fit_->corrections();
        const Corrections errors = fit_->errors();
        row.period = target_.period / (1 - corrections.middle_drift() / cube_.turns);
        row.frequency = 1 / row.period;
        row.period_error = errors.drift * period_per_drift();
        row.pdot = row.period * row.acceleration / light_speed + corrections.bulge * pdot_per_bulge();
        row.pdot_error = errors.bulge * std::abs(pdot_per_bulge());
        if (fits_jerk() || std::abs(corrections.bulge) > 3 * errors.bulge)
            row.acceleration = row.pdot / row.period * light_speed;
        row.acceleration_error = row.pdot_error / row.period * light_speed;
        row.jerk += corrections.twist * jerk_per_twist();
        if (fits_jerk() && rules_.search) row.jerk_error = errors.twist * jerk_per_twist();
        row.span_start = layout_.time.origin;
        row.span_length = layout_.duration();
        row.sigma = sigma();
        row.time_share = fit_->spread_in_time().share;
        if (!has_band()) return;
        row.dm = dm_at(corrections.sweep);
        if (corrections.sweep != 0) {
            const auto [lowest, highest] = std::minmax({rules_.lowest_dm, rules_.highest_dm, row.dm});
            row.dm = std::clamp(dm_at(corrections.sweep - sweep_from_drift()), lowest, highest);
        }
        row.dm_error = sweep_error / turns_per_dm();
        row.dm_sigma = row.dm / row.dm_error;
        row.band_share = fit_->spread_in_band().share;
    }

    void add_profiles(FoldedCandidate& folded) {
        const Corrections corrections = fit_->corrections();
        const PulseMatch& pulse = fit_->pulse();
        // The curve reaches a turn of sweep to each side, or less for a narrow pulse, and starts no lower than DM 0.
        const double reach = std::min(most_turns, 24 * pulse.width);
        const double least = std::max(corrections.sweep - reach, -dm_at(0) * turns_per_dm());
        std::vector<double> sweeps;
        for (Count i = 0; i < dm_curve_length(layout_); ++i) {
            sweeps.push_back(has_band() ? least + 2 * reach * static_cast<double>(i) / (dm_curve_points - 1) : 0);
            folded.dm_trials.push_back(static_cast<float>(dm_at(sweeps.back())));
        }
        // The baseline is shown unless it brings in plainly more red noise than it holds of the pulse.
        constexpr double least_gain = 1.05;
        const bool without = plain_ && boxcar_snr(*plain_, *fit_) > least_gain * boxcar_snr(cube_, *fit_);
        folded.profiles = fold_profiles(without ? *plain_ : cube_, *fit_, layout_.bins, sweeps);
        folded.candidate.fold_snr = folded.profiles.snr;
        folded.candidate.width = folded.profiles.width * folded.candidate.period;
        if (!(folded.candidate.sigma < rules_.threshold)) folded.cube = std::move(without ? *plain_ : cube_);
    }

    void add_period_map(FoldedCandidate& folded) const {
        const double width = fit_->pulse().width;
        const double step = std::min(8 * width, 2 * most_turns) / (period_map_side - 1);
        std::vector<Alignment::Values> offsets;
        for (Count row = 0; row < period_map_side; ++row) {
            const double turns = step * static_cast<double>(2 * row - period_map_side + 1) / 2;
            folded.period_offsets.push_back(static_cast<float>(turns * period_per_drift()));
            folded.pdot_offsets.push_back(static_cast<float>(-turns * pdot_per_bulge()));
            for (Count column = 0; column < period_map_side; ++column)
                offsets.push_back({step * static_cast<double>(2 * column - period_map_side + 1) / 2, -turns});
        }
        folded.period_map = fit_->in_time().snr_at(width, offsets);
        const double scale = folded.candidate.fold_snr / folded.period_map[folded.period_map.size() / 2];
        for (float& snr : folded.period_map) snr *= static_cast<float>(scale);
    }

    const PeriodicCandidate& candidate_;
    const FoldLayout& layout_;
    const RefinementRules& rules_;
    FoldTarget target_;
    double shortened_by_ = 1;
    FoldCube cube_;
    /// The fold without the baseline, where that has been put back into `cube_`.
    std::optional<FoldCube> plain_;
    /// The fold as it was before any sparks were removed.
    std::optional<FoldCube> with_sparks_;
    std::shared_ptr<FoldFit> fit_;
};

}  // namespace

double fold_sigma(double snr, double trials) {
    return sigma_after_trials(log_gaussian_tail(snr) + std::log(trials * fold_trials));
}

Count dm_curve_length(const FoldLayout& layout) {
    return layout.subbands() > 1 ? dm_curve_points : 1;
}

FoldedCandidate refine_candidate(const PeriodicCandidate& candidate, const std::vector<CandidateFold>& folds,
                                 const FoldLayout& layout, const SlowBaseline* baseline, const RefinementRules& rules) {
    Refinement own(candidate, folds[0], layout, rules);
    const bool may_drop = is_weak(candidate) && !std::isnan(rules.trials);
    const auto is_noise = [&] { return may_drop && !(own.fit().pulse().snr > promising_snr); };
    // Most candidates are noise, and most of them too narrow for the baseline to change that.
    if (is_noise() && (baseline == nullptr || !baseline->weakens(candidate.width))) return {candidate, candidate.sigma};
    own.restore(baseline);
    if (is_noise()) return {candidate, candidate.sigma};
    if (!rules.search) return own.result();
    own.search();
    if (may_drop && own.sigma() < 0) return {candidate, candidate.sigma};
    if (candidate.method == search_method::given || own.take_fractions()) return own.result();
    for (const CandidateFold& fold : std::span(folds).subspan(1)) {
        const Corrections start = Refinement::scaled(own.fit().corrections(), 1 / static_cast<double>(fold.multiple));
        Refinement longer(candidate, fold, layout, rules, start);
        longer.restore(baseline, start);
        if (longer.fit().alternates(fold.multiple)) return longer.result();
    }
    return own.result();
}

}  // namespace skymill
