#include "stages/bursts/clustering.h"

#include <cmath>
#include <map>
#include <set>
#include <tuple>

namespace skymill {
namespace {

/// Neighbours differ in sweep by no more than this many of the narrower one's widths.
constexpr double neighbour_sweep = 2;
/// A boxcar's S/N tells a pulse's shape only roughly, so what the pulse can explain is taken this much larger.
constexpr double shape_margin = 1.3;
/// A pulse in this share of the band, or more, is still one cluster.
constexpr double narrowest_band = 1.0 / 16;

/// Numbered items, each of which matters within a distance of its own from its time.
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

/// Numbered events, by width, time and sweep. A bright pulse has some at every DM, so time alone would not part them.
class EventIndex {
public:
    void add(const Detection& event, Count item) {
        const int octave = std::ilogb(event.width);
        octaves_[octave][stretch_of(event.time, octave)].emplace(event.sweep, item);
    }

    /// An item that `accept` takes, or -1. It is offered all that may be neighbours of `event` and are half as wide or
    /// more.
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

/// Such an event is part of the pulse however sharp it is, like the edge of a scattered one.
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
    return smear <= neighbour_sweep * std::min(a.width, b.width) + 1.1 * step &&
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

    /// A much wider member does so only where it shows a tail: one that holds its cluster's peak says nothing of the
    /// rest.
    bool accounts_for(const Detection& member, Count cluster, const Detection& event) const {
        const double ratio = member.width / event.width;
        if (ratio < 2.01) return ratio > 0.49;
        const bool holds_peak = std::abs(member.time - result_.clusters[cluster].peak.time) < member.width / 2;
        return !holds_peak && event.snr - shape_margin * member.snr / std::sqrt(ratio) < threshold_;
    }

    /// The time that the signal of `pulse` fills at the DM of `event`. Once its channels have parted, it fades no
    /// further.
    double filled_time(const Detection& pulse, const Detection& event) const {
        return std::min(smear_between(pulse, event), channels_ * std::max(pulse.width, event.width));
    }

    /// The S/N that `pulse` gives in the boxcar of `event`, if it fills `band_share` of the band.
    double smeared_snr(const Detection& pulse, double band_share, const Detection& event) const {
        const double extent = std::max(pulse.width, filled_time(pulse, event) * band_share);
        return pulse.snr * std::sqrt(pulse.width / event.width) * std::min(1.0, event.width / extent);
    }

    /// A pulse in part of the band fades more slowly away from its DM, which its members show.
    void learn_band_share(Count cluster, const Detection& member) {
        constexpr double noise_allowance = 3;
        const Detection& peak = result_.clusters[cluster].peak;
        const double smear = filled_time(peak, member);
        if (member.snr <= noise_allowance || smear <= peak.width) return;
        const double most = peak.snr * std::sqrt(peak.width * member.width) / (member.snr - noise_allowance) / smear;
        double& share = band_shares_.at(cluster);
        share = std::clamp(most, narrowest_band, share);
    }

    Count explaining_cluster(const Detection& event) const {
        Count found = -1;
        double most = (event.snr - threshold_) / shape_margin;
        peaks_.search(event.time, event.width, [&](Count cluster) {
            const Detection& peak = result_.clusters[cluster].peak;
            if (!on_track(peak, event)) return;
            const double snr = lies_within(peak, event) ? peak.snr : smeared_snr(peak, band_shares_.at(cluster), event);
            if (snr > std::max(most, 0.5)) std::tie(found, most) = std::pair(cluster, snr);
        });
        return found;
    }

    Count open_cluster(const Detection& event) {
        const Count cluster = std::ssize(result_.clusters);
        result_.clusters.push_back({event, 0, event.time, event.time});
        band_shares_[cluster] = 1;
        // Smeared further than this, it is below the noise in any boxcar.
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

void count_beams(std::vector<Cluster>& clusters) {
    // A weak pulse's DM is uncertain by a few of its widths.
    const auto leeway = [](const Detection& peak) { return 8 * peak.width + peak.sweep_step; };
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
