// Turns peaks into pulses, one for each, in the manner of CLEAN (Hogbom 1974, A&AS 15, 417). A bright pulse leaves
// peaks at wrong DMs and widths, and in every part of the band. So peaks are taken from the strongest down:
//
// 1. If the pulses that are known put so much into a peak's boxcar that the rest is no detection, it is their event.
// 2. Otherwise it is measured in its waterfall, with the known pulses taken out. If enough is left, that is a new
// pulse.
// 3. A weaker pulse that the new one explains is withdrawn. That happens where the new one took longer to arrive.
// 4. What a very bright pulse has hidden from the search is looked for again without it, and is measured likewise.
//
// So a neighbour that does not touch a pulse keeps its row, however bright that pulse is.

#include "stages/bursts/clustering.h"

#include <cmath>
#include <set>
#include <tuple>

#include "stages/bursts/judging.h"
#include "stages/bursts/pulse_noise.h"

namespace skymill {
namespace {

using Entry = PulseCatalogue::Entry;

/// What a pulse puts into a boxcar is uncertain by this share. Within the pulse itself it is by the second, since its
/// model has one profile for all frequencies, and does not resolve sharp edges.
constexpr double model_error = 0.15;
constexpr double model_error_within = 0.6;
/// A boxcar that is this many times narrower than a pulse is no detail of it, but a signal of its own.
constexpr double finest_detail = 64;
/// A pulse may have a fringe that is this many times fainter than itself.
constexpr double fringe_ratio = 5;
/// A peak is explained if less than this share of the threshold is left. A pulse at the threshold has more.
constexpr double explained_share_of_threshold = 0.8;
/// A pulse that adds less than this S/N to a boxcar is lost in its noise.
constexpr double least_snr_added = 1;
/// A pulse that is this many times wider than another is a pedestal for it, and is subtracted and not masked.
constexpr double pedestal_ratio = 6;
/// One pulse replaces several if its chi-squared is at least this share of theirs together. Pieces always fit a smooth
/// pulse a little better than one boxcar does.
constexpr double least_share_of_parts = 0.8;
/// Faint interference that is this many times wider than a pulse is a drift under it.
constexpr double drift_ratio = 4;
/// A peak may lead to a brighter neighbour before it leads to its own pulse.
constexpr int most_tries = 3;
/// Peaks in the glare of a pulse are many, and are nearly all its own. So that they do not crowd out the others,
/// they have a separate budget of measurements, which is this many times smaller.
constexpr Count glare_budget_ratio = 8;

void sort_strongest_first(std::vector<BoxcarPeak>& peaks) {
    std::ranges::sort(peaks, {}, [](const BoxcarPeak& peak) {
        return std::tuple(-peak.snr, peak.time, peak.tier, peak.trial, peak.width);
    });
}

class Clusterer {
public:
    Clusterer(PulseCatalogue& catalogue, Stretch stretch)
        : catalogue_(catalogue), band_(catalogue.search().band), stretch_(std::move(stretch)) {}

    std::vector<Entry> run(std::vector<BoxcarPeak>& pending) {
        withdraw_overtaken();
        // The next pulses of a bright source are found first, so that they are masked where they cross these peaks.
        const bool glare_known =
            std::ranges::any_of(stretch_.known, [&](const Entry& pulse) { return is_glaring(band_, *pulse); });
        if (glare_known) look(Look::ahead);
        sort_strongest_first(pending);
        std::vector<BoxcarPeak> later;
        for (const BoxcarPeak& peak : pending) {
            if (peak.time >= stretch_.due) {
                later.push_back(peak);
                continue;
            }
            if (explain(peak)) continue;
            std::erase_if(later, [&](const BoxcarPeak& stronger) {
                if (!sweeps_cross(band_, stronger, peak)) return false;
                settle(stronger);
                return true;
            });
            settle(peak);
        }
        pending = std::move(later);
        if (!glare_known) look(Look::ahead);
        look(Look::around);
        std::erase_if(added_, [](const Entry& pulse) { return pulse->successor != nullptr; });
        return std::move(added_);
    }

private:
    /// What known pulses put into a boxcar.
    struct Share {
        double snr = 0;
        double error = 0;
        /// The pulse that puts in most.
        Entry largest;
        double most = 0;
    };

    double threshold() const { return catalogue_.search().threshold; }

    bool lies_within(const Boxcar& boxcar, const FoundPulse& pulse) const {
        const double smear = std::abs(boxcar.dm - pulse.dm) * band_.sweep(boxcar.band);
        return smear <= boxcar.width && boxcar.width < pulse.width && pulse.width < finest_detail * boxcar.width &&
               sweeps_cross(band_, pulse.model.extent(), boxcar);
    }

    /// Adds what `pulse` puts into the boxcar of `peak`.
    void add_share(Share& share, const Entry& pulse, const BoxcarPeak& peak) const {
        const double wider = std::max(pulse->width, peak.width);
        const bool unlike = peak.width > pedestal_ratio * pulse->width ||
                            pulse->width > std::max(pedestal_ratio * peak.width, peak.level_span / 2);
        Boxcar around{peak};
        around.width = (unlike ? 9 : 1) * peak.width + 2 * peak.slack;
        if (!sweeps_cross(band_, pulse->model.extent(), around)) return;

        const auto snr_at = [&](double lag) {
            return pulse->model.snr_in(band_, {peak.time + lag, peak.width, peak.dm, peak.band});
        };
        const double whole =
            peak.slack == 0 ? snr_at(0) : std::max({snr_at(-peak.slack), snr_at(0), snr_at(peak.slack)});
        // Where a wrong DM smears the pulse into a plateau, it cannot be what makes a peak stand out from that.
        const double smear = std::abs(pulse->dm - peak.dm) * band_.sweep(peak.band);
        // A pulse that has been measured may be a stretch of such a plateau, though.
        const bool searched = peak.level_span > 0;
        if (searched && smear > pedestal_ratio * wider && std::min(snr_at(-peak.width), snr_at(peak.width)) > whole / 2)
            return;
        // A far wider pulse is part of the level that a boxcar stands on, and so are narrow pulses that come often.
        double level = unlike ? pulse->model.snr_in(band_, around) * std::sqrt(peak.width / around.width) : 0;
        // So is one that a wrong DM smears over most of the span that the level is from.
        if (!unlike && peak.level_span > 0) level = std::min(snr_at(-peak.level_span / 3), snr_at(peak.level_span / 3));
        const double snr = whole - level;
        share.snr += snr;
        share.error += lies_within(peak, *pulse) ? model_error_within * whole : model_error * std::max(snr, 0.0);
        if (whole > share.most) std::tie(share.most, share.largest) = std::pair(whole, pulse);
    }

    Share share_of(const std::vector<Entry>& pulses, const BoxcarPeak& peak) const {
        Share share;
        for (const Entry& pulse : pulses) add_share(share, pulse, peak);
        return share;
    }

    bool explains(const Share& share, const Boxcar& boxcar) const {
        return share.most > least_snr_added && share.snr + share.error > least_snr_added &&
               boxcar.snr - share.snr - share.error < explained_share_of_threshold * threshold();
    }

    /// The weaker pulses that may be only pieces of the peak's, found before that had arrived.
    std::vector<Entry> pieces_of(const BoxcarPeak& peak) const {
        std::vector<Entry> pieces;
        double gain = 0;
        for (const Entry& pulse : stretch_.known) {
            // One that was measured in this stretch has had its chance, unless the peak is far stronger.
            const bool fresh = std::ranges::count(added_, pulse) > 0;
            if (pulse->snr * (fresh ? 1.3 : 1) >= peak.snr || confirmed_.contains(pulse.get())) continue;
            if (pulse->model.snr_in(band_, peak) <= least_snr_added || hidden_.contains(pulse)) continue;
            pieces.push_back(pulse);
            gain += pulse->snr * pulse->snr;
        }
        return peak.snr * peak.snr > least_share_of_parts * gain ? pieces : std::vector<Entry>{};
    }

    /// Whether a pulse is only a drift under `boxcar`: interference that is far wider, and not far stronger. Its model
    /// holds whatever lies on it, so it is left to the boxcar's own level and noise.
    static bool is_drift_under(const FoundPulse& pulse, const Boxcar& boxcar) {
        return !pulse.reason.empty() && pulse.width > drift_ratio * boxcar.width && pulse.snr < 2 * boxcar.snr;
    }

    /// Whether a known pulse counts against a peak.
    static bool is_rival(const Entry& pulse, const BoxcarPeak& peak, const std::vector<Entry>& pieces) {
        return !is_drift_under(*pulse, peak) && std::ranges::count(pieces, pulse) == 0;
    }

    std::vector<Entry> rivals_of(const BoxcarPeak& peak, const std::vector<Entry>& pieces) const {
        std::vector<Entry> rivals = stretch_.known;
        std::erase_if(rivals, [&](const Entry& pulse) { return !is_rival(pulse, peak, pieces); });
        return rivals;
    }

    bool explain(const BoxcarPeak& peak) {
        const std::vector<Entry> pieces = pieces_of(peak);
        Share share;
        for (const Entry& pulse : stretch_.known) {
            if (is_rival(pulse, peak, pieces) && !hidden_.contains(pulse)) add_share(share, pulse, peak);
        }
        if (!explains(share, peak)) return false;
        catalogue_.add_event(peak, share.largest);
        return true;
    }

    /// Whether a pulse is subtracted from the waterfall around `boxcar`, and not masked in it.
    bool is_subtracted(const FoundPulse& pulse, const Boxcar& boxcar) const {
        // In a single series, a mask would take all that the pulse is smeared over.
        const double smear = std::abs(pulse.dm - boxcar.dm) * band_.sweep(band_.whole());
        if (band_.size() == 1 && smear > 2 * std::max(pulse.width, boxcar.width)) return true;
        const double pedestal = pulse.snr * std::sqrt(boxcar.width / pulse.width);
        // Faint interference, such as a drift, goes on for many of its widths, and a mask would take whatever lies on
        // it.
        if (!pulse.reason.empty())
            return pulse.width > (pedestal < 2 * threshold() ? 2 : pedestal_ratio) * boxcar.width;
        // A bright pulse from the sky may have details that its model does not resolve.
        const bool detailed = pulse.width < finest_detail * boxcar.width && pedestal > threshold();
        return pulse.width > pedestal_ratio * boxcar.width && !detailed;
    }

    /// Whether a boxcar runs across a pulse from the sky and not along it, so that its faint wings do not add up there.
    /// A boxcar with no band stands for all the trials of a second look.
    bool is_only_crossed(const FoundPulse& pulse, const Boxcar& boxcar) const {
        if (!pulse.reason.empty()) return false;
        if (boxcar.band.empty()) return true;
        return std::abs(boxcar.dm - pulse.dm) * band_.sweep(boxcar.band) > pulse.model.shown_length();
    }

    void hide(const std::vector<Entry>& pulses, Waterfall& waterfall, const Boxcar& boxcar) const {
        std::vector<Entry> subtracted;
        for (const Entry& pulse : pulses) {
            const auto [narrower, wider] = std::minmax(pulse->width, boxcar.width);
            if (pulse->masked || pulse->snr * std::sqrt(narrower / wider) <= least_snr_added) continue;
            // A pulse that is wider than the whole waterfall is only its level.
            if (pulse->width > static_cast<double>(waterfall.pixels * waterfall.pixel)) continue;
            // The fainter the boxcar is beside the pulse, the further out the pulse's wings could mimic it.
            const double margin = pulse->width * std::log10(std::max(pulse->snr / boxcar.snr, 1.0));
            if (is_subtracted(*pulse, boxcar))
                subtracted.push_back(pulse);
            else if (is_only_crossed(*pulse, boxcar))
                pulse->model.mask_closely(band_, waterfall);
            else
                pulse->model.mask(band_, waterfall, std::min(margin, 2 * pulse->width));
        }
        for (const Entry& pulse : subtracted) pulse->model.subtract(band_, waterfall);
        if (std::ranges::any_of(pulses, [&](const Entry& pulse) { return is_glaring(band_, *pulse); }))
            restore_quiet_sub_bands(waterfall);
    }

    /// Whether a boxcar runs along the edge of a far brighter pulse, whose faint parts need not be alike at all
    /// frequencies, and so may reach past its mask.
    bool is_fringe_of(const Boxcar& boxcar, const FoundPulse& pulse) const {
        if (pulse.snr < fringe_ratio * boxcar.snr || pulse.width > finest_detail * boxcar.width || pulse.masked)
            return false;
        Boxcar margin = pulse.model.extent();
        margin.width += pulse.width;
        const double smear = std::abs(boxcar.dm - pulse.dm) * band_.sweep(boxcar.band);
        const bool parallel = smear <= std::clamp(pulse.width, boxcar.width, 2 * boxcar.width);
        return parallel && boxcar.width < pedestal_ratio * pulse.width && sweeps_cross(band_, margin, boxcar);
    }

    /// The fit, unless it may be what an inexact mask or subtraction has left.
    std::optional<PulseFit> measure(const BoxcarPeak& peak, const std::vector<Entry>& others) const {
        PulseSurroundings surroundings = stretch_.surroundings(peak);
        surroundings.hide_known = [&](Waterfall& waterfall, const Boxcar& boxcar) { hide(others, waterfall, boxcar); };
        std::optional<PulseFit> fit = fit_pulse(band_, surroundings, peak);
        if (!fit || std::ranges::any_of(others, [&](const Entry& pulse) { return is_fringe_of(*fit, *pulse); }))
            return std::nullopt;
        // A fit that has widened into a drift under its peak has only found that drift again.
        const auto found_again = [&](const Entry& pulse) {
            return is_drift_under(*pulse, peak) && pulse->width <= drift_ratio * fit->width &&
                   sweeps_cross(band_, pulse->model.extent(), *fit);
        };
        if (std::ranges::any_of(stretch_.known, found_again)) return std::nullopt;
        // A faint pulse that the fit has only strayed upon must be found by a peak of its own.
        const bool strayed = fit->model.snr_in(band_, peak) < threshold() / 2;
        if (strayed && fit->snr < 2 * threshold()) return std::nullopt;
        std::vector<Entry> subtracted = others;
        std::erase_if(subtracted, [&](const Entry& pulse) { return !is_subtracted(*pulse, *fit); });
        double error = share_of(subtracted, {*fit}).error;
        // A mask covers less in these finer pixels, so it bares some of what a wide pulse's model has not seen. That
        // strip can mimic only a pulse that runs along it.
        for (const Entry& pulse : subtracted) {
            const bool along = std::abs(fit->dm - pulse->dm) * band_.sweep(fit->band) <= 2 * fit->width;
            if (along && pulse->width < finest_detail * fit->width) error += pulse->model.unseen_snr_in(band_, *fit);
        }
        return fit->significance() - error >= threshold() ? fit : std::nullopt;
    }

    /// A faint pulse that was first fitted in a piece of itself is masked there, and the rest would be a second row. So
    /// a faint fit is made again with the faint pulses that it touches left in, and is kept if it is as good as the
    /// parts.
    PulseFit with_pieces(const PulseFit& fit, BoxcarPeak peak, std::vector<Entry> others) const {
        double gain = fit.snr * fit.snr;
        const auto touched = std::erase_if(others, [&](const Entry& pulse) {
            const bool piece = pulse->reason.empty() && pulse->snr < 2 * threshold() &&
                               pulse->model.snr_in(band_, fit) > least_snr_added;
            if (piece) gain += pulse->snr * pulse->snr;
            return piece;
        });
        if (touched == 0 || fit.snr >= 2 * threshold()) return fit;
        static_cast<Boxcar&>(peak) = fit;
        const std::optional<PulseFit> whole = measure(peak, others);
        return whole && whole->snr * whole->snr > least_share_of_parts * gain ? *whole : fit;
    }

    /// Those of `pulses` that are weaker than `whole`, and are mostly its signal.
    std::vector<Entry> explained_by(const Entry& whole, const std::vector<Entry>& pulses) const {
        std::vector<Entry> parts;
        for (const Entry& pulse : pulses) {
            if (pulse->snr >= whole->snr) continue;
            // Wide interference is measured with the bursts that lie on it, so its model is no evidence against them.
            // The model of a faint spark may be as wide, where it has taken in a drift as its wings.
            const double width =
                whole->snr < 2 * pulse->snr ? std::max(whole->width, whole->model.extent().width / 4) : whole->width;
            if (!whole->reason.empty() && pulse->reason.empty() && width > 2 * pulse->width) continue;
            const double snr = share_of({whole}, {*pulse}).snr;
            if (snr <= 0) continue;
            // Models count in white noise. Where the true noise is lower, a pulse's S/N is above that of its own model.
            const double own = pulse->masked ? pulse->snr : std::min(pulse->snr, pulse->model.snr_in(band_, *pulse));
            if (explains({.snr = snr, .error = model_error * snr, .most = snr}, *pulse) ||
                snr > model_error_within * std::max(own, threshold()))
                parts.push_back(pulse);
        }
        return parts;
    }

    /// An earlier finder cannot see this one's pulses. So where it has since found the whole, the part is withdrawn
    /// here.
    void withdraw_overtaken() {
        std::vector<Entry> own;
        std::vector<Entry> others;
        for (const Entry& pulse : stretch_.known)
            (pulse->found.finder == stretch_.stamp.finder ? own : others).push_back(pulse);
        for (const Entry& whole : others) {
            const std::vector<Entry> parts = explained_by(whole, own);
            withdraw(parts, whole);
            for (const Entry& part : parts) std::erase(own, part);
        }
    }

    void withdraw(const std::vector<Entry>& parts, const Entry& whole) {
        for (const Entry& part : parts) {
            PulseCatalogue::withdraw(*part, whole, stretch_.stamp);
            std::erase(stretch_.known, part);
        }
    }

    /// Whether a pulse that was measured with `pieces` left in is a better account of them than they are themselves.
    bool replaces(const Entry& whole, const std::vector<Entry>& pieces) const {
        double gain = 0;
        for (const Entry& piece : pieces) {
            if (whole->model.snr_in(band_, *piece) <= least_snr_added) continue;
            // The same pulse, measured twice, differs by a little.
            if (whole->snr < 1.02 * piece->snr) return false;
            gain += piece->snr * piece->snr;
        }
        return whole->snr * whole->snr > least_share_of_parts * gain;
    }

    void add(const Entry& pulse) {
        const Observation& observation = catalogue_.search().observation;
        pulse->beam = stretch_.beam;
        pulse->found = stretch_.stamp;
        pulse->reason = reason_against(*pulse, band_, threshold(), observation.dedispersed_at.value_or(0) != 0);
        catalogue_.add(pulse);
        // What cleaning has left of an impulse must be known, to explain its own peaks, but needs no second row.
        const auto impulse = std::ranges::find_if(stretch_.known, [&](const Entry& other) {
            return other->masked && sweeps_cross(band_, other->model.extent(), *pulse);
        });
        if (!pulse->reason.empty() && impulse != stretch_.known.end() && (*impulse)->snr > pulse->snr)
            pulse->successor = *impulse;
        withdraw(explained_by(pulse, stretch_.known), pulse);
        stretch_.known.push_back(pulse);
        added_.push_back(pulse);
    }

    /// The pulse whose signal a peak touches, where that is all that can be said of it.
    Entry touched_by(const BoxcarPeak& peak) const {
        if (const Share share = share_of(stretch_.known, peak); share.most > least_snr_added) return share.largest;
        const auto touched = std::ranges::find_if(
            stretch_.known, [&](const Entry& pulse) { return sweeps_cross(band_, pulse->model.extent(), peak); });
        return touched == stretch_.known.end() ? nullptr : *touched;
    }

    /// Whether far brighter pulses may account for most of a peak, so that a second look will search there without
    /// them.
    bool is_in_glare(const BoxcarPeak& peak) const {
        double glare = 0;
        for (const Entry& pulse : stretch_.known) {
            if (is_glaring(band_, *pulse) && pulse->snr > 2 * peak.snr) glare += pulse->model.snr_in(band_, peak);
        }
        return glare > std::max(least_plateau, peak.snr / 2);
    }

    void settle(const BoxcarPeak& peak) { settle(peak, is_in_glare(peak) ? budget_in_glare_ : budget_); }

    /// Returns whether the peak has turned out to be a pulse's, new or known.
    bool settle(const BoxcarPeak& peak, Count& budget) {
        for (int tries = 0; tries < most_tries; ++tries) {
            if (explain(peak)) return true;
            if (budget-- <= 0) {
                catalogue_.drop_peaks(1);
                return false;
            }
            const std::vector<Entry> pieces = pieces_of(peak);
            const std::vector<Entry> rivals = rivals_of(peak, pieces);
            const std::optional<PulseFit> fit = measure(peak, rivals);
            for (const Entry& piece : pieces) confirmed_.insert(piece.get());
            if (!fit && pieces.empty()) break;
            const Entry pulse =
                fit ? std::make_shared<FoundPulse>(FoundPulse{with_pieces(*fit, peak, rivals)}) : nullptr;
            if (pulse && replaces(pulse, pieces)) add(pulse);
        }
        if (const Entry pulse = touched_by(peak)) catalogue_.add_event(peak, pulse);
        return false;
    }

    /// Takes a second look, and settles its peaks. Bright and marked pulses are hidden from it. Faint ones from the sky
    /// are left in the data, since they may be only pieces of a burst that a glaring pulse has hidden.
    void look(Look where) {
        std::vector<Entry> hidden = stretch_.known;
        std::erase_if(hidden,
                      [&](const Entry& pulse) { return pulse->reason.empty() && pulse->snr < 2 * threshold(); });
        hidden_ = {hidden.begin(), hidden.end()};
        std::vector<BoxcarPeak> peaks =
            stretch_.look(where, stretch_.known,
                          [&](Waterfall& waterfall, const Boxcar& boxcar) { hide(hidden, waterfall, boxcar); });
        sort_strongest_first(peaks);
        // A piece that withstood the device's peaks may still give way to one that is free of the glare.
        if (!peaks.empty()) confirmed_.clear();
        Count budget = stretch_.budget;
        // These peaks are not compared with their neighbours in DM and width, so a place is left once one of its peaks
        // has led to a pulse, or a few have failed to.
        std::vector<Boxcar> settled;
        std::vector<Boxcar> failed;
        for (const BoxcarPeak& peak : peaks) {
            const auto is_same = [&](const Boxcar& other) {
                const Range shared = overlap(other.band, peak.band);
                return !shared.empty() && sweeps_cross(band_, other, peak) &&
                       std::abs(other.dm - peak.dm) * band_.sweep(shared) <=
                           pedestal_ratio * std::max(other.width, peak.width);
            };
            if (std::ranges::any_of(settled, is_same) || std::ranges::count_if(failed, is_same) >= most_tries) continue;
            (settle(peak, budget) ? settled : failed).push_back(peak);
        }
        hidden_.clear();
    }

    PulseCatalogue& catalogue_;
    const SweptBand& band_;
    Stretch stretch_;
    /// Pulses that have been tested against a stronger peak in this stretch.
    std::set<const FoundPulse*> confirmed_;
    std::vector<Entry> added_;
    /// During a second look: the pulses that were taken out of its data, and so explain none of its peaks.
    std::set<Entry> hidden_;
    /// How many more of the device's peaks may be measured.
    Count budget_ = stretch_.budget;
    Count budget_in_glare_ = stretch_.budget / glare_budget_ratio;
};

}  // namespace

std::vector<Entry> cluster_peaks(PulseCatalogue& catalogue, Stretch stretch, std::vector<BoxcarPeak>& pending) {
    return Clusterer(catalogue, std::move(stretch)).run(pending);
}

}  // namespace skymill
