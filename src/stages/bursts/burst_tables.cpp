// Gathers the detections of all time resolutions and boxcar tiers, clusters them, and writes the bursts and their
// events. A burst that is in most beams at once is marked as interference: this is multibeam coincidence.

#include "stages/bursts/burst_tables.h"

#include <cmath>

#include "candidates/burst.h"
#include "core/text.h"
#include "stages/bursts/clustering.h"

namespace skymill {
namespace {

/// A pulse from the sky can lie between two beams, so it takes three to mark one as interference.
constexpr Count least_coincident_beams = 3;

/// What the search covered, gathered trial by trial.
struct Coverage {
    Count trials = 0;
    double boxcars = 0;
    double dm_min = NAN;
    double dm_max = NAN;
    double time_from = NAN;
    double time_to = NAN;
    double time_to_at_dm_max = NAN;
    double width_min = NAN;
    double width_max = NAN;
    /// The widest boxcar that the parameters ask for.
    double width_asked = 0;
    /// The lowest DM that was left out, because its sweep leaves too few samples.
    std::optional<double> first_dm_left;

    void add(const SearchedPart& part, Count rows) {
        const std::vector<Tier> tiers = Tier::up_to(part.request.most_width);
        const auto seconds = [&](Count count) { return static_cast<double>(count) * part.time.step; };
        width_asked = std::max(width_asked, seconds(tiers.back().widths_in(unknown_length).back()));
        for (std::size_t trial = 0; trial < part.dms.size(); ++trial) {
            const Count valid = rows - (part.request.padded_rows.empty() ? 0 : part.request.padded_rows[trial]);
            if (valid < Tier::least_rows) {
                first_dm_left = first_dm_left.value_or(part.dms[trial]);
                continue;
            }
            ++trials;
            dm_min = std::fmin(dm_min, part.dms[trial]);
            dm_max = std::fmax(dm_max, part.dms[trial]);
            time_from = std::fmin(time_from, part.time.origin);
            time_to_at_dm_max = part.time.at(valid);
            time_to = std::fmax(time_to, time_to_at_dm_max);
            for (const Tier& tier : tiers) {
                for (const Count width : tier.widths_in(valid)) {
                    boxcars += static_cast<double>(ceil_div(valid, tier.factor));
                    width_min = std::fmin(width_min, seconds(width));
                    width_max = std::fmax(width_max, seconds(width));
                }
            }
        }
    }
};

class BurstTables : public Operator {
public:
    explicit BurstTables(BurstSearch search) : search_(std::move(search)) {}

    void take_tables(const std::vector<const Table*>& tables) override {
        auto next = tables.begin();
        for (const SearchedPart& part : search_.parts) {
            for (std::size_t tier = 0; tier < part.tiers.size(); ++tier) {
                const TierDetections found = TierDetections::of(**next++);
                if (tier == 0) coverage_.add(part, found.rows);
                take_detections(part, found);
            }
        }
        keep_strongest();
        const auto band = search_.observation.summed_band;
        found_ = cluster_events(events_, request().threshold, band ? band->channels : 1);
    }

    Table table(int index) override {
        Table table = index == 0 ? bursts() : events();
        table.observation = search_.observation;
        table.attributes.insert(search_.attributes.begin(), search_.attributes.end());
        table.attributes["tsamp"] = search_.tsamp;
        table.attributes["threshold"] = double{request().threshold};
        table.attributes["events_dropped"] = dropped_;
        return table;
    }

private:
    const BoxcarRequest& request() const { return search_.parts[0].request; }

    void take_detections(const SearchedPart& part, const TierDetections& found) {
        dropped_ += found.dropped;
        complete_above_ = std::max(complete_above_, found.complete_above);
        const Count trials = std::ssize(part.dms);
        for (const TierDetections::Boxcar& boxcar : found.boxcars) {
            const auto [beam, trial] = std::div(boxcar.line, trials);
            const auto width = static_cast<double>(boxcar.width);
            const Count beside = trial > 0 ? trial - 1 : std::min<Count>(1, trials - 1);
            events_.push_back(
                {.snr = boxcar.snr,
                 .time = part.time.origin + (static_cast<double>(boxcar.start) + width / 2) * part.time.step,
                 .width = width * part.time.step,
                 .dm = part.dms[trial],
                 .sweep = part.sweeps[trial],
                 .sweep_step =
                     std::clamp(std::abs(part.sweeps[trial] - part.sweeps[beside]), part.time.step, 8 * part.time.step),
                 .dm_index = part.first_dm_index + trial,
                 .beam = beam});
        }
    }

    /// Each tier and tile drops its own weakest events when it is full. Cutting all of them at one S/N makes the result
    /// independent of how the work was divided.
    void keep_strongest() {
        std::ranges::sort(events_, is_stronger);
        const auto incomplete =
            std::ranges::partition_point(events_, [&](auto& e) { return e.snr >= complete_above_; });
        const Count kept = std::min(incomplete - events_.begin(), request().capacity);
        dropped_ += std::ssize(events_) - kept;
        events_.resize(kept);
    }

    /// The sample that holds `time`. A boxcar's centre is at the start or the middle of a sample, so a quarter of a
    /// sample is added to keep rounding errors from giving the one before.
    Count sample_at(double time) const { return static_cast<Count>(std::floor(time / search_.tsamp + 0.25)); }

    Pulse pulse_of(const Detection& event) const {
        return {.snr = event.snr,
                .dm = event.dm,
                .time = event.time,
                .mjd = search_.observation.mjd_at(event.time).value_or(not_measured),
                .sample = sample_at(event.time),
                .width = event.width,
                .beam = search_.beams.at(event.beam),
                .dm_index = event.dm_index};
    }

    Table events() const {
        std::vector<BurstEvent> rows;
        rows.reserve(events_.size());
        for (std::size_t i = 0; i < events_.size(); ++i) rows.push_back({pulse_of(events_[i]), found_.cluster_of[i]});
        return {burst_event_format().columns(rows)};
    }

    Table bursts() const {
        const auto all_beams = static_cast<double>(search_.beams.length);
        std::vector<Burst> rows;
        for (const Cluster& cluster : found_.clusters) {
            Burst burst{pulse_of(cluster.peak)};
            burst.id = std::ssize(rows);
            burst.members = cluster.members;
            burst.first_sample = sample_at(std::max(cluster.first_time, coverage_.time_from));
            burst.last_sample = sample_at(cluster.last_time) - 1;
            burst.beams = cluster.beams;
            burst.interference = cluster.beams >= least_coincident_beams &&
                                 static_cast<double>(cluster.beams) > search_.coincidence * all_beams;
            if (burst.interference) burst.reason = coincidence_reason(cluster.beams);
            rows.push_back(std::move(burst));
        }
        Table table{burst_format().columns(rows)};
        const double tail = std::erfc(request().threshold / std::sqrt(2.0)) / 2;
        table.attributes = {{"searched_trials", coverage_.trials},
                            {"searched_dm_min", coverage_.dm_min},
                            {"searched_dm_max", coverage_.dm_max},
                            {"searched_time_from", coverage_.time_from},
                            {"searched_time_to", coverage_.time_to},
                            {"searched_time_to_at_dm_max", coverage_.time_to_at_dm_max},
                            {"searched_width_min", coverage_.width_min},
                            {"searched_width_max", coverage_.width_max},
                            {"expected_from_noise", coverage_.boxcars * all_beams * tail}};
        table.warnings = warnings();
        return table;
    }

    std::vector<std::string> warnings() const {
        std::vector<std::string> texts;
        if (coverage_.trials == 0) {
            texts.push_back(
                fmt::format("nothing was searched: it takes {} samples beyond the sweep", Tier::least_rows));
        } else if (coverage_.first_dm_left) {
            texts.push_back(fmt::format("DMs from {:g} up were not searched: their sweep leaves too few samples",
                                        *coverage_.first_dm_left));
        }
        if (coverage_.width_max < 0.99 * coverage_.width_asked) {
            texts.push_back(
                fmt::format("widths above {} were not searched: the recording is too short to show their noise",
                            format_seconds(coverage_.width_max)));
        }
        if (dropped_ > 0) {
            texts.push_back(fmt::format(
                "{} detections below S/N {:.2f} were dropped; raise 'threshold' or 'max_events', or flag more",
                dropped_, events_.empty() ? complete_above_ : events_.back().snr));
        }
        return texts;
    }

    BurstSearch search_;
    Coverage coverage_;
    std::vector<Detection> events_;
    Count dropped_ = 0;
    double complete_above_ = 0;
    Clusters found_;
};

}  // namespace

std::vector<TableId> add_burst_tables(Graph& graph, BurstSearch search) {
    const std::string name = graph.new_search();
    Contract contract{.table_outputs = {burst_schema(name), burst_event_schema(name)}};
    for (const SearchedPart& part : search.parts) {
        contract.table_inputs.insert(contract.table_inputs.end(), part.tiers.begin(), part.tiers.end());
    }
    return graph.add(contract, std::make_unique<BurstTables>(std::move(search))).tables;
}

}  // namespace skymill
