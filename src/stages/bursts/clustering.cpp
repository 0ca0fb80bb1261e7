// Clusters the detections of a single-pulse search into one for each pulse. Events are taken from the strongest down,
// and each joins a cluster in one of two ways:
//
// 1. By friends-of-friends: its boxcar touches that of a stronger event, at nearly the same DM.
// 2. By explanation: a stronger pulse, dedispersed at the event's wrong DM, is smeared over the event's time and leaves
//    less than the threshold of its S/N unexplained. Cordes & McLaughlin 2003 (ApJ 596, 1142) describe how S/N falls
//    with the error in DM; here the smeared pulse is taken to be a rectangle.
//
// Otherwise it starts a new cluster. DMs are compared by their sweeps, the delays across the band, so that an error in
// DM can be set against a width in time. Margins that are called empirical follow from no theory: after changing one,
// run the tests of tests/stages/bursts, which require one row for a bright pulse and two rows for two.

#include "stages/bursts/clustering.h"

#include <cmath>
#include <map>
#include <set>
#include <tuple>

namespace skymill {
namespace {

/// Friends differ in sweep by no more than this many widths of the narrower one. By then a pulse has lost about half of
/// its S/N in that boxcar.
constexpr double neighbour_sweep = 2;
/// Friends may also be one DM trial apart. The spacing of the trials changes slowly, and this factor allows for that.
constexpr double trial_margin = 1.1;
/// Boxcars within a factor of two in width count as alike. The limits are a little wider, because of rounding.
constexpr double least_like_width = 0.49;
constexpr double most_like_width = 2.01;
/// A real pulse is not a rectangle, so the S/N that it can explain is raised by this empirical factor.
constexpr double shape_margin = 1.3;
/// A pulse that adds less than this S/N to a boxcar is lost in its noise, and explains nothing.
constexpr double least_explained_snr = 0.5;
/// A pulse in a part of the band is smeared less at a wrong DM. It is still one cluster down to this share of the band.
constexpr double narrowest_band = 1.0 / 16;
/// The DM of a weak pulse is uncertain, so pulses in two beams coincide if their sweeps are within this many widths.
/// The number is empirical.
constexpr double coincidence_widths = 8;

/// Finds the items near a time, where each item has a reach of its own. Items are filed by the octave of their reach,
/// so that one with a long reach does not slow the search for the others.
class TimeIndex {
public:
    void add(double time, double reach, Count item) { octaves_[std::ilogb(reach)].emplace(time, item); }

    /// Hands `take` every item that comes within `margin` of `time`, and some more.
    template <typename Take>
    void search(double time, double margin, Take take) const {
        for (const auto& [octave, items] : octaves_) {
            const double distance = std::ldexp(2.0, octave) + margin;
            const auto end = items.upper_bound(time + distance);
            for (auto item = items.lower_bound(time - distance); item != end; ++item) take(item->second);
        }
    }

private:
    std::map<int, std::multimap<double, Count>> octaves_;
};

/// Finds the possible friends of an event. Events are filed by the octave of their width, by stretch of time and by
/// sweep: a bright pulse has events at every DM, so time alone would leave too many to compare.
class EventIndex {
public:
    void add(const Detection& event, Count item) {
        const int octave = std::ilogb(event.width);
        octaves_[octave][stretch_of(event.time, octave)].emplace(event.sweep, item);
    }

    /// The first item that `accept` takes, or -1. It is offered every event that may be a friend of `event` and is at
    /// least half as wide. The factors here only have to be no tighter than those of `are_neighbours`, where the other
    /// event's trial step can be twice as large.
    template <typename Accept>
    Count find(const Detection& event, Accept accept) const {
        const double smear = neighbour_sweep * event.width + 2.5 * event.sweep_step;
        for (auto octave = octaves_.lower_bound(std::ilogb(event.width / 2.1)); octave != octaves_.end(); ++octave) {
            const auto& [exponent, stretches] = *octave;
            const double distance = std::ldexp(1.0, exponent) + event.width + 1.5 * smear;
            const auto end = stretches.upper_bound(stretch_of(event.time + distance, exponent));
            for (auto own = stretches.lower_bound(stretch_of(event.time - distance, exponent)); own != end; ++own) {
                const auto& items = own->second;
                auto item = items.lower_bound(event.sweep - smear);
                for (; item != items.end() && item->first <= event.sweep + smear; ++item) {
                    if (accept(item->second)) return item->second;
                }
            }
        }
        return -1;
    }

private:
    static Count stretch_of(double time, int octave) { return static_cast<Count>(std::ldexp(time, -octave - 3)); }

    std::map<int, std::map<Count, std::multimap<double, Count>>> octaves_;
};

/// The time over which a pulse at the DM of `a` is smeared in the series at the DM of `b`.
double smear_between(const Detection& a, const Detection& b) {
    return std::abs(a.sweep - b.sweep);
}

/// Whether `event` lies on the track over which `pulse` is smeared at the event's DM, give or take both their widths.
bool on_track(const Detection& pulse, const Detection& event) {
    const double smear = pulse.sweep - event.sweep;
    const double slack = pulse.width + event.width;
    const double lag = event.time - pulse.time;
    return lag >= std::min(smear, 0.0) - slack && lag <= std::max(smear, 0.0) + slack;
}

/// Whether `event` overlaps the boxcar of `pulse`, at a DM that does not smear the pulse. It is then a part of the
/// pulse however sharp it is, as the leading edge of a scattered pulse is.
bool lies_within(const Detection& pulse, const Detection& event) {
    const double lag = event.time - pulse.time - (pulse.sweep - event.sweep) / 2;
    return smear_between(pulse, event) <= pulse.width && std::abs(lag) <= (pulse.width + event.width) / 2;
}

/// Whether the two boxcars touch, at nearly the same DM.
bool are_neighbours(const Detection& a, const Detection& b) {
    const double step = std::max(a.sweep_step, b.sweep_step);
    const double smear = smear_between(a, b);
    // Away from its DM, a pulse's centre moves by about half of what it is smeared.
    const double lag = b.time - a.time - (a.sweep - b.sweep) / 2;
    return smear <= neighbour_sweep * std::min(a.width, b.width) + trial_margin * step &&
           std::abs(lag) <= (a.width + b.width + smear + step) / 2;
}

/// Clusters the events of one beam as they come, strongest first.
class BeamClusterer {
public:
    BeamClusterer(const std::vector<Detection>& events, double threshold, Count channels, double widest_smear,
                  Clusters& result)
        : events_(events),
          threshold_(threshold),
          channels_(static_cast<double>(channels)),
          widest_smear_(widest_smear),
          result_(result) {}

    void add(Count index) {
        const Detection& event = events_[index];
        Count own = neighbours_cluster(event);
        if (own >= 0) {
            learn_band_share(own, event);
        } else {
            own = explaining_cluster(event);
        }
        if (own < 0) own = open_cluster(event);
        Cluster& cluster = result_.clusters[own];
        ++cluster.members;
        cluster.first_time = std::min(cluster.first_time, event.time - event.width / 2);
        cluster.last_time = std::max(cluster.last_time, event.time + event.width / 2);
        result_.cluster_of[index] = own;
        members_.add(event, index);
    }

private:
    Count neighbours_cluster(const Detection& event) const {
        const Count found = members_.find(event, [&](Count other) {
            return are_neighbours(events_[other], event) &&
                   accounts_for(events_[other], result_.cluster_of[other], event);
        });
        return found < 0 ? found : result_.cluster_of[found];
    }

    /// Whether `event` may join the cluster through `member`, which it touches. It may if their widths are alike. A
    /// much wider member must hold enough signal, spread evenly, to explain the event, as on the tail of a scattered
    /// pulse. That is no evidence if the wide boxcar contains the cluster's peak: its signal may all be the peak's, and
    /// the event a second pulse.
    bool accounts_for(const Detection& member, Count cluster, const Detection& event) const {
        const double ratio = member.width / event.width;
        if (ratio < most_like_width) return ratio > least_like_width;
        const bool holds_peak = std::abs(member.time - result_.clusters[cluster].peak.time) < member.width / 2;
        return !holds_peak && event.snr - shape_margin * member.snr / std::sqrt(ratio) < threshold_;
    }

    /// The time that the signal of `pulse` fills at the DM of `event`. It stops growing once the pulses of the channels
    /// no longer overlap, for the gaps between them hold no signal.
    double filled_time(const Detection& pulse, const Detection& event) const {
        return std::min(smear_between(pulse, event), channels_ * std::max(pulse.width, event.width));
    }

    /// The S/N that `pulse` gives in the boxcar of `event`, if it fills `band_share` of the band.
    double smeared_snr(const Detection& pulse, double band_share, const Detection& event) const {
        const double extent = std::max(pulse.width, filled_time(pulse, event) * band_share);
        return pulse.snr * std::sqrt(pulse.width / event.width) * std::min(1.0, event.width / extent);
    }

    /// A pulse in a part of the band fades more slowly away from its DM. So a member that is still strong at a wrong DM
    /// sets an upper limit on the share of the band that the pulse fills.
    void learn_band_share(Count cluster, const Detection& member) {
        // The member was selected for being high, so up to three sigma of its S/N may be noise.
        constexpr double noise_allowance = 3;
        const Detection& peak = result_.clusters[cluster].peak;
        const double smear = filled_time(peak, member);
        if (member.snr <= noise_allowance || smear <= peak.width) return;
        const double most = peak.snr * std::sqrt(peak.width * member.width) / (member.snr - noise_allowance) / smear;
        double& share = band_shares_.at(cluster);
        share = std::clamp(most, narrowest_band, share);
    }

    /// The cluster whose smeared pulse gives most in the boxcar of `event`, if that is enough to explain it; or -1.
    Count explaining_cluster(const Detection& event) const {
        Count found = -1;
        double most = (event.snr - threshold_) / shape_margin;
        peaks_.search(event.time, event.width, [&](Count cluster) {
            const Detection& peak = result_.clusters[cluster].peak;
            if (!on_track(peak, event)) return;
            const double snr = lies_within(peak, event) ? peak.snr : smeared_snr(peak, band_shares_.at(cluster), event);
            if (snr > std::max(most, least_explained_snr)) std::tie(found, most) = std::pair(cluster, snr);
        });
        return found;
    }

    Count open_cluster(const Detection& event) {
        const Count cluster = std::ssize(result_.clusters);
        result_.clusters.push_back({event, 0, event.time, event.time});
        band_shares_[cluster] = 1;
        // A pulse that is smeared over more than this has an S/N below 1 in every boxcar.
        const double reach = std::min(event.snr * event.snr * event.width / narrowest_band, widest_smear_);
        peaks_.add(event.time, reach + event.width, cluster);
        return cluster;
    }

    const std::vector<Detection>& events_;
    double threshold_;
    double channels_;
    double widest_smear_;
    Clusters& result_;
    EventIndex members_;
    TimeIndex peaks_;
    std::map<Count, double> band_shares_;
};

/// Counts for each cluster the beams that have a pulse at its time and DM.
void count_beams(std::vector<Cluster>& clusters) {
    const auto leeway = [](const Detection& peak) { return coincidence_widths * peak.width + peak.sweep_step; };
    TimeIndex peaks;
    for (Count i = 0; i < std::ssize(clusters); ++i) {
        peaks.add(clusters[i].peak.time, leeway(clusters[i].peak) + clusters[i].peak.width, i);
    }
    for (Cluster& cluster : clusters) {
        const Detection& own = cluster.peak;
        std::set<Count> beams;
        peaks.search(own.time, leeway(own) + own.width, [&](Count index) {
            const Detection& other = clusters[index].peak;
            const bool same_dm = smear_between(own, other) <= std::max(leeway(own), leeway(other));
            if (same_dm && on_track(own, other)) beams.insert(other.beam);
        });
        cluster.beams = std::ssize(beams);
    }
}

}  // namespace

bool is_stronger(const Detection& a, const Detection& b) {
    const auto key = [](const Detection& event) {
        return std::tuple(-event.snr, event.time, event.dm_index, event.width, event.beam);
    };
    return key(a) < key(b);
}

Clusters cluster_events(const std::vector<Detection>& events, double threshold, Count channels) {
    Clusters result{.cluster_of = std::vector<Count>(events.size())};
    if (events.empty()) return result;
    const auto [least, most] = std::ranges::minmax(events, {}, &Detection::sweep);
    std::map<Count, BeamClusterer> beams;
    for (Count i = 0; i < std::ssize(events); ++i) {
        beams.try_emplace(events[i].beam, events, threshold, channels, most.sweep - least.sweep, result)
            .first->second.add(i);
    }
    if (beams.size() > 1) count_beams(result.clusters);
    return result;
}

}  // namespace skymill
