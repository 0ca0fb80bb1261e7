// Measures a pulse in its waterfall. Its boxcar, its band and its DM are improved in turn, and the waterfall is cut
// anew until they stay put. So a peak that a pulse leaves at a wrong DM, or in a part of its band, leads to the pulse
// itself.
//
// The S/N is that of the best boxcar, as other searches give it. The DM comes from a Gaussian filter, whose S/N changes
// smoothly: half its square is the logarithm of the likelihood, which also gives the error. The S/N is that of
// one run of sub-bands, but the DM is from all that hold signal.

#include "stages/bursts/pulse_fit.h"

#include <cmath>
#include <numeric>
#include <tuple>

#include "stages/bursts/pulse_noise.h"
#include "stages/bursts/pulse_patches.h"

namespace skymill {
namespace {

/// A part of the band must lower chi-squared by this much to be preferred to the whole. Noise does that to a faint
/// broadband pulse a few times in a hundred.
constexpr double band_penalty = 9;
/// With fewer sub-bands, a pulse is always measured in all of them.
constexpr Count least_sub_bands_to_choose = 8;
/// The best boxcar for a Gaussian is this many of its standard deviations wide.
constexpr double sigmas_in_boxcar = 2.8;
/// A scan has this many DMs on each side. A step sweeps an eighth of the pulse's width across its band.
constexpr int scan_steps = 20;
constexpr double steps_in_width = 8;
constexpr int most_cuts = 8;
/// Other patches are sought at this many DMs on each side, half a width of sweep apart, and need this S/N there.
constexpr int seek_steps = 8;
constexpr double least_sought_snr = 10;

/// The signal that the pixels of a pulse would hold if none were masked.
struct BridgedProfile {
    /// A run of pixels that are mostly masked. It is given the lower of the pixels on either side, and each of its own
    /// may hold `doubt` more, up to the higher.
    struct Gap {
        Range pixels;
        double doubt = 0;
    };

    std::vector<double> signal;
    std::vector<Gap> gaps;
};

BridgedProfile bridged(const PulseProfile& profile, Range extent, double level) {
    double full = 0;
    for (Count i = extent.first; i < extent.end(); ++i) full = std::max(full, profile.over({i, 1}).weight);
    BridgedProfile made{std::vector<double>(extent.count), {}};
    Count gap_start = 0;
    const auto end_gap = [&](Count end, double after) {
        const double before = gap_start > 0 ? made.signal[gap_start - 1] : 0;
        const double bridge = std::max(std::min(before, after), 0.0);
        const double doubt = std::max(before, after) - bridge;
        std::fill(made.signal.begin() + gap_start, made.signal.begin() + end, bridge);
        if (end > gap_start && doubt > 0) made.gaps.push_back({{extent.first + gap_start, end - gap_start}, doubt});
        gap_start = end + 1;
    };
    for (Count i = 0; i < extent.count; ++i) {
        const PixelSum own = profile.over({extent.first + i, 1});
        if (own.weight <= full / 2) continue;
        made.signal[i] = (own.sum / own.weight - level) * full;
        end_gap(i, made.signal[i]);
    }
    end_gap(extent.count, 0);
    return made;
}

/// One waterfall, and the pulse in it.
class Fitter {
public:
    Fitter(const SweptBand& band, const PulseSurroundings& surroundings, const Boxcar& start)
        : band_(band), surroundings_(surroundings), cut_(surroundings.cut(start)), box_(start) {
        if (!cut_.normalized) standardise(cut_.waterfall);
        surroundings.hide_known(cut_.waterfall, start);
        weigh_sub_bands(cut_.waterfall, pixels().count);
        measure_background();
    }

    /// The best boxcar and band at the waterfall's own DM.
    const Boxcar& settle() {
        choose_boxcar();
        if (choose_band()) choose_boxcar();
        measure_background();
        choose_boxcar();
        return box_;
    }

    /// Moves on to the best DM, and to the best boxcar and band there.
    const Boxcar& improve() {
        const double first_dm = box_.dm;
        seek_patches();
        const std::optional<Fitter> patchy = across_patches();
        const Fitter& timed = patchy ? *patchy : *this;
        const Scan scan = timed.scan_dms();
        const double dm = std::clamp(scan.dm, 0.0, std::max(surroundings_.highest_dm, box_.dm));
        moved_ = std::abs(dm - first_dm) * timed.lever().sweep;
        box_ = turned_to(dm);
        dm_error_ = scan.error;
        choose_boxcar();
        if (choose_band()) choose_boxcar();
        return box_;
    }

    double dm_error() const { return dm_error_; }
    /// By how many samples `improve` has changed the pulse's sweep.
    double moved() const { return moved_; }

    /// All about the boxcar that `settle` gave.
    PulseFit describe() const {
        PulseFit fit{box_};
        const std::vector<PixelSum> spectrum = spectrum_of(box_);
        fit.partial = box_.band != present_in(spectrum);
        fit.model = model_of(spectrum);
        if (background_.most_noise > 0) fit.least_snr = box_.snr * background_.noise / background_.most_noise;
        fit.drifting = background_.noise > 1.2;
        fit.snr_of_rest = snr_of_rest(spectrum);
        const std::optional<Fitter> patchy = across_patches();
        if (patchy) fit.snr_of_rest = std::max(fit.snr_of_rest, patchy->snr_of_rest(patchy->spectrum_of(box_)));
        if (band_.size() > 1 && band_.sweep(band_.whole()) > 0) (patchy ? *patchy : *this).compare_with_dm0(fit);
        return fit;
    }

private:
    struct Scan {
        double dm = 0;
        double error = NAN;
    };

    /// The mean delay of the signal, and the sweep of an evenly lit band whose delays scatter as much.
    struct Lever {
        double delay = 0;
        double sweep = 0;
    };

    Lever lever() const { return patchy_lever_.value_or(Lever{band_.mean_delay(box_.band), band_.sweep(box_.band)}); }

    /// `squares` has each sub-band's part in the pulse's chi-squared.
    Lever lever_of(const std::vector<double>& squares) const {
        const double total = std::accumulate(squares.begin(), squares.end(), 0.0);
        double mean = 0;
        for (Count i = 0; i < band_.size(); ++i) mean += squares[i] / total * band_.sub_bands[i].delay;
        double variance = 0;
        for (Count i = 0; i < band_.size(); ++i)
            variance += squares[i] / total * std::pow(band_.sub_bands[i].delay - mean, 2);
        return {mean, std::sqrt(12 * variance)};
    }

    /// The boxcar at another DM, with the middle of its band where it is.
    Boxcar turned_to(double dm) const {
        return {box_.time - (dm - box_.dm) * band_.mean_delay(box_.band), box_.width, dm, box_.band, box_.snr};
    }

    bool may_have_patches() const { return box_.band != band_.whole() && band_.size() >= least_sub_bands_to_choose; }

    /// The pulse's own band tells neither the level of the others, nor the noise that they all share.
    Background background_of_whole() const {
        const PulseProfile all(cut_.waterfall, band_, band_.whole(), box_.dm, {0, cut_.waterfall.pixels});
        Background whole = background_of(all, pixels(), cut_.normalized);
        whole.noise = std::max(whole.noise, background_.noise);
        return whole;
    }

    /// The DM of one bright patch may be so far off that the boxcar misses the others. This moves on to where they
    /// are, among the DMs that sweep little differently in that patch.
    void seek_patches() {
        if (!may_have_patches() || box_.snr < 2 * surroundings_.threshold || band_.sweep(box_.band) == 0) return;
        const Background whole = background_of_whole();
        const auto snr_of_others = [&](const Boxcar& boxcar) {
            return snr_of(other_patches(spectrum_of(boxcar), box_.band, whole)) / whole.noise;
        };
        if (snr_of_others(box_) > 0) return;
        Boxcar best = box_;
        double highest = least_sought_snr;
        for (int i = -seek_steps; i <= seek_steps; ++i) {
            const double change = i * box_.width / 2 / band_.sweep(band_.whole());
            if (box_.dm + change < 0 || std::abs(change) * band_.sweep(box_.band) > box_.width / 2) continue;
            const Boxcar turned = turned_to(box_.dm + change);
            if (const double snr = snr_of_others(turned); snr > highest)
                std::tie(highest, best) = std::pair(snr, turned);
        }
        box_ = best;
    }

    /// The same pulse in all its patches, each with its own weight. Nothing if it has none outside its band.
    std::optional<Fitter> across_patches() const {
        if (!may_have_patches()) return std::nullopt;
        const std::vector<PixelSum> spectrum = spectrum_of(box_);
        const Background whole = background_of_whole();
        std::vector<Patch> patches = other_patches(spectrum, box_.band, whole);
        if (patches.empty() || !(box_.snr > 0)) return std::nullopt;
        patches.insert(patches.begin(), {box_.band, box_.snr * background_.noise});

        Fitter patchy = *this;
        patchy.patchy_lever_ = lever_of(weigh_patches(patchy.cut_.waterfall, spectrum, patches, whole));
        for (const Patch& patch : patches) patchy.box_.band = hull(patchy.box_.band, patch.band);
        patchy.measure_background();
        patchy.background_.noise = std::max(patchy.background_.noise, whole.noise);
        patchy.box_.snr = patchy.background_.snr(patchy.profile(box_.dm, pixels()).over(pixels()));
        return patchy;
    }

    double pixel() const { return static_cast<double>(cut_.waterfall.pixel); }
    double pixel_at(double time) const { return (time - static_cast<double>(cut_.waterfall.start)) / pixel(); }
    double time_at(double place) const { return static_cast<double>(cut_.waterfall.start) + place * pixel(); }
    Range pixels_of(const Boxcar& boxcar) const {
        return {std::llround(pixel_at(boxcar.time - boxcar.width / 2)),
                std::max<Count>(std::llround(boxcar.width / pixel()), 1)};
    }
    Range pixels() const { return pixels_of(box_); }
    double sigma() const { return std::max(box_.width / pixel() / sigmas_in_boxcar, 0.5); }

    PulseProfile profile(double dm, Range some) const { return {cut_.waterfall, band_, box_.band, dm, some}; }
    PulseProfile whole_profile() const { return profile(box_.dm, {0, cut_.waterfall.pixels}); }

    void measure_background() { background_ = background_of(whole_profile(), pixels(), cut_.normalized); }

    void choose_boxcar() {
        const Range near = pixels();
        const Count most = std::clamp<Count>(static_cast<Count>(surroundings_.widest / pixel()), 1, 3 * near.count + 2);
        const PulseProfile around = profile(box_.dm, {near.first - most - 1, near.count + 2 * most + 2});
        // A delay is rounded, so a pulse of one pixel may be in the next.
        const Range best =
            around.best_boxcar(near.count > 2 ? near : Range{near.first - 1, near.count + 2}, most, background_.level);
        box_.width = static_cast<double>(best.count) * pixel();
        box_.time = time_at(static_cast<double>(best.first)) + box_.width / 2;
        box_.snr = background_.snr(around.over(best));
    }

    std::vector<PixelSum> spectrum_of(const Boxcar& boxcar) const {
        const Range some = pixels_of(boxcar);
        std::vector<PixelSum> spectrum;
        spectrum.reserve(band_.size());
        for (Count i = 0; i < band_.size(); ++i) {
            const Count shift = shift_to(boxcar.dm, band_.sub_bands[i], cut_.waterfall);
            spectrum.push_back(tally_of(cut_.waterfall, i, {some.first + shift, some.count}));
        }
        return spectrum;
    }

    /// The sub-bands from the first to the last that has any samples.
    Range present_in(const std::vector<PixelSum>& spectrum) const {
        Range present;
        for (Count i = 0; i < band_.size(); ++i) {
            if (spectrum[i].weight > 0) present = hull(present, {i, 1});
        }
        return present.empty() ? box_.band : present;
    }

    /// Returns whether the band has changed.
    bool choose_band() {
        const std::vector<PixelSum> spectrum = spectrum_of(box_);
        Range best = present_in(spectrum);
        if (band_.size() >= least_sub_bands_to_choose) {
            const double whole = std::accumulate(spectrum.begin(), spectrum.end(), PixelSum{}).snr(background_.level);
            const Patch part = brightest_patch(spectrum, band_.whole(), background_.level);
            const double gain = part.snr * part.snr - whole * std::abs(whole);
            if (!part.band.empty() && gain > band_penalty * std::pow(background_.noise, 2)) best = part.band;
        }
        return std::exchange(box_.band, best) != best;
    }

    /// The S/N of Gaussian filters at another DM, near where the pulse would then be.
    double match_at(double dm, double reach, std::initializer_list<double> stretches) const {
        const double centre = pixel_at(box_.time - (dm - box_.dm) * lever().delay);
        const auto radius = static_cast<Count>(reach + 3 * sigma() * std::max(stretches)) + 2;
        const PulseProfile around = profile(dm, {std::llround(centre) - radius, 2 * radius + 1});
        double best = 0;
        for (const double stretch : stretches)
            best = std::max(best, around.best_gaussian(centre, reach, sigma() * stretch, background_.level).snr);
        return best / background_.noise;
    }

    Scan scan_dms() const {
        const double sweep = lever().sweep;
        if (box_.band.count < 2 || sweep == 0) return {box_.dm};
        const double step = std::max(box_.width / steps_in_width, pixel() / 4) / sweep;
        std::vector<double> gains;
        for (int i = -scan_steps; i <= scan_steps; ++i)
            gains.push_back(std::pow(match_at(box_.dm + i * step, box_.width / pixel() / 2 + 1, {1}), 2));
        // The likelihood of a bright pulse is narrower than a step. It is widened by a power, which leaves its mean
        // where it is, and changes its deviation by a known factor.
        const double highest = std::ranges::max(gains);
        const double widening = std::max(highest / 100, 1.0);
        double total = 0;
        double moment = 0;
        double squares = 0;
        for (int i = -scan_steps; i <= scan_steps; ++i) {
            const double likelihood = std::exp((gains[i + scan_steps] - highest) / (2 * widening));
            total += likelihood;
            moment += likelihood * i;
            squares += likelihood * i * i;
        }
        const double mean = moment / total;
        const double deviation = std::sqrt(std::max(squares / total - mean * mean, 0.0) / widening) * step;
        // Delays are rounded to pixels, which leaves an error however bright the pulse is.
        const double rounding = pixel() / sweep / std::sqrt(static_cast<double>(box_.band.count));
        return {box_.dm + mean * step, std::hypot(deviation, rounding)};
    }

    void compare_with_dm0(PulseFit& fit) const {
        // Beyond this many pixels of sweep, an undispersed signal would be in few of the pulse's sub-bands.
        constexpr double longest_reach = 48;
        const double own_reach = box_.width / pixel() / 2 + 1;
        const double reach = own_reach + std::min(box_.dm * lever().sweep / pixel() / 2, longest_reach);
        const std::initializer_list<double> stretches{0.7, 1, 1.5, 2.2};
        const double dispersed = match_at(box_.dm, own_reach, stretches);
        const double undispersed = match_at(0, reach, stretches);
        fit.dispersion_gain = dispersed * dispersed - undispersed * undispersed;
        fit.snr_dm0 = dispersed > 0 ? fit.snr * undispersed / dispersed : fit.snr;
        fit.chi_squared = box_.snr * box_.snr;
    }

    double snr_of_rest(const std::vector<PixelSum>& spectrum) const {
        if (band_.size() < least_sub_bands_to_choose) return box_.snr;
        const auto first = spectrum.begin() + box_.band.first;
        return background_.snr(without_brightest({first, first + box_.band.count}, band_.size(), background_.level));
    }

    /// The boxcar, and as much on each side as still holds signal, such as a scattering tail.
    Range extent_in(const PulseProfile& around, const Background& base) const {
        const Range box = pixels();
        const Count step = (box.count + 1) / 2;
        Range extent = box;
        for (const bool later : {false, true}) {
            const auto beyond = [&](Count length) {
                return Range{later ? extent.end() : extent.first - length, length};
            };
            const auto snr = [&](Count length) { return base.snr(around.over(beyond(length))); };
            while (snr(box.count) > 2 || (snr(3 * box.count) > 2.5 && snr(box.count) > 0.5))
                extent = hull(extent, beyond(step));
            extent = hull(extent, beyond(step));
        }
        return extent;
    }

    /// The level of a bright pulse's boxcar may be that of its own wings. The true one then lies a little lower, beyond
    /// them.
    Background under_wings(const PulseProfile& around) const {
        constexpr double highest_wing = 0.1;
        const PixelSum own = around.over(pixels());
        const double lowest = std::lerp(background_.level, own.sum / own.weight, -highest_wing);
        const Count length = 3 * pixels().count;
        Background base = background_;
        for (int turn = 0; turn < 3; ++turn) {
            const Range extent = extent_in(around, base);
            const PixelSum beyond = around.over({extent.first - length, length}) + around.over({extent.end(), length});
            if (!(base.snr(beyond) < -3 && beyond.sum / beyond.weight > lowest)) break;
            base.level = beyond.sum / beyond.weight;
        }
        return base;
    }

    /// The extent, without the ends in which no boxcar of the pulse's width shows signal.
    Range shown_in(const PulseProfile& around, const Background& base, Range extent) const {
        const Range box = pixels();
        const auto shows = [&](Range end) { return base.snr(around.over(end)) > 2; };
        Count first = extent.first;
        while (first < box.first && !shows({first + 1 - box.count, box.count})) ++first;
        Count end = extent.end();
        while (end > box.end() && !shows({end - 1, box.count})) --end;
        return between(first, end);
    }

    PulseModel model_of(const std::vector<PixelSum>& spectrum) const {
        const PulseProfile around = whole_profile();
        const Background base = under_wings(around);
        const Range extent = extent_in(around, base);
        const Range shown = shown_in(around, base, extent);
        const auto signal = [&](const PixelSum& tally) { return tally.sum - base.level * tally.weight; };
        PulseModel model{.dm = box_.dm,
                         .first = time_at(static_cast<double>(extent.first)),
                         .last = time_at(static_cast<double>(extent.end())),
                         .faint_before = static_cast<double>(shown.first - extent.first) * pixel(),
                         .faint_after = static_cast<double>(extent.end() - shown.end()) * pixel(),
                         .shares = {}};
        const double in_box = signal(around.over(pixels()));
        auto [sums, gaps] = bridged(around, extent, base.level);
        std::partial_sum(sums.begin(), sums.end(), sums.begin());
        const double total = std::max(sums.back(), in_box);
        model.shares.push_back(0);
        for (const double sum : sums) model.shares.push_back(static_cast<float>(sum / total));
        for (const auto& [masked, doubt] : gaps) {
            model.gaps.push_back({time_at(static_cast<double>(masked.first)),
                                  time_at(static_cast<double>(masked.end())),
                                  doubt * static_cast<double>(masked.count) / total});
        }

        PixelSum outside;
        for (Count i = 0; i < band_.size(); ++i) {
            model.fluences.push_back(static_cast<float>(signal(spectrum[i]) * total / in_box));
            // Masked samples of the pulse's own do not tell what a sub-band weighs at other times.
            model.weights.push_back(std::ranges::max(cut_.waterfall.weights(i)) / static_cast<float>(pixel()));
            if (overlap(box_.band, {i, 1}).empty()) outside += spectrum[i];
        }
        const Count margin = box_.band.count / 4 + 1;
        const Range widened = overlap({box_.band.first - margin, box_.band.count + 2 * margin}, band_.whole());
        model.reach = background_.snr(outside) > 2.5 ? band_.whole() : widened;
        return model;
    }

    const SweptBand& band_;
    const PulseSurroundings& surroundings_;
    PulseSurroundings::Cut cut_;
    Boxcar box_;
    Background background_;
    double dm_error_ = NAN;
    double moved_ = 0;
    std::optional<Lever> patchy_lever_;
};

bool is_alike(double a, double b) {
    return std::max(a, b) < 1.7 * std::min(a, b);
}

}  // namespace

double PulseFit::significance() const {
    return partial ? std::sqrt(std::max(snr * std::abs(snr) - band_penalty, 0.0)) : snr;
}

std::optional<PulseFit> fit_pulse(const SweptBand& band, const PulseSurroundings& surroundings, const Boxcar& peak) {
    // Measuring a peak of the noise again raises it by less than this.
    constexpr double most_gain = 1.5;
    std::optional<PulseFit> fit;
    Boxcar box = peak;
    bool settled = false;
    for (int cuts = 1;; ++cuts) {
        Fitter fitter(band, surroundings, box);
        const Boxcar before = fitter.settle();
        if (!(before.snr > surroundings.threshold - most_gain)) return fit;
        if (before.width < surroundings.narrowest) return std::nullopt;
        // A band that has grown in the new waterfall tells the DM better than the one that it was fitted in.
        const bool grown = before.band.count >= 2 * box.band.count;
        const bool last = (settled && !grown) || cuts == most_cuts;
        // A pulse at the threshold keeps the peak's own DM, if that alone puts it above.
        const bool marginal = cuts == 1 && before.snr < surroundings.threshold + most_gain;
        std::optional<PulseFit> own = last || marginal ? std::optional(fitter.describe()) : std::nullopt;
        box = fitter.improve();
        if (own && own->significance() >= surroundings.threshold) {
            own->dm_error = fitter.dm_error();
            fit = std::move(own);
        }
        if (last) return fit;
        settled = std::max(fitter.moved(), std::abs(box.dm - before.dm) * band.sweep(box.band)) <= 1.5 * box.width &&
                  is_alike(static_cast<double>(box.band.count), static_cast<double>(before.band.count)) &&
                  is_alike(box.width, before.width);
    }
}

}  // namespace skymill
