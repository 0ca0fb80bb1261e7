#include "stages/pulsars/peak_store.h"

#include <cmath>
#include <utility>

#include "core/thread_pool.h"
#include "stages/pulsars/sifting.h"

namespace skymill {
namespace {

double nearest_step(const Axis& trials, Count index) {
    double step = not_measured;
    if (index > 0) step = std::abs(trials.at(index) - trials.at(index - 1));
    if (index + 1 < trials.length) step = std::fmin(step, std::abs(trials.at(index + 1) - trials.at(index)));
    return step;
}

Count length_along(const StreamInfo& info, std::string_view name) {
    return info.has(name) ? info.axis(name).length : 1;
}

class NoPeaks : public Operator {
public:
    NoPeaks(PeakSearch search, Observation observation) : search_(search), observation_(std::move(observation)) {}

    Table table(int /*index*/) override {
        Table table = PeakList{.search = search_, .noise = {1, 0}, .threshold = -HUGE_VAL}.table(0);
        table.attributes.clear();
        table.observation = observation_;
        return table;
    }

private:
    PeakSearch search_;
    Observation observation_;
};

}  // namespace

PeakStore::PeakStore(StreamInfo searched, Count most_peaks)
    : searched_(std::move(searched)),
      most_peaks_(most_peaks),
      trials_(searched_.rows() * searched_.row_size() / searched_.axes.back().length /
              length_along(searched_, "beam")) {}

TrialPlace PeakStore::place_of(Count series, Range rows, const Tile& tile) const {
    TrialPlace place{.dm = searched_.observation.dedispersed_at.value_or(not_measured)};
    Count others = 1;
    for (auto axis = searched_.axes.rbegin() + 1; axis != searched_.axes.rend(); ++axis) {
        const Range held = searched_.is_row_axis(axis->name) ? rows
                           : axis->name == tile.axis         ? tile.range
                                                             : Range{0, axis->length};
        const Count index = held.first + series % held.count;
        series /= held.count;
        if (axis->name == "beam") {
            place.beam = axis->at(index);
            place.beam_index = index;
        } else if (axis->name == "dm") {
            place.dm = axis->at(index);
            place.dm_step = nearest_step(*axis, index);
            place.dm_index = index;
        } else {
            if (axis->name == "acceleration") place.acceleration = axis->at(index);
            if (axis->name == "time") place.window = index;
            place.trial += index * others;
            others *= axis->length;
        }
    }
    place.trial += place.dm_index * others;
    return place;
}

Count PeakStore::size() const {
    Count total = 0;
    for (const Shard& shard : shards_) total += std::ssize(shard);
    return total;
}

void PeakStore::admit(const Offer& offer, const std::function<Peak()>& make) {
    const TrialPlace& place = *offer.place;
    Shard& shard = shards_.at(offer.cell % shard_count);
    const auto [found, is_new] = shard.try_emplace(key_of(place.beam_index, place.trial, offer.cell));
    Entry& entry = found->second;
    entry.dms = hull(entry.dms, {place.dm_index, 1});
    if (!is_new && !entry.loses_to(offer.score, place.trial)) return;
    entry = {place.beam_index, place.trial, offer.score, entry.dms, make()};
    entry.peak.dm = place.dm;
    entry.peak.dm_step = place.dm_step;
    entry.peak.acceleration += place.acceleration;
    entry.peak.beam = place.beam;
}

void PeakStore::offer(const TrialPlace& place, Count cell, std::uint32_t score, const std::function<Peak()>& make) {
    admit({&place, cell, score}, make);
    keep_within_bounds();
}

void PeakStore::offer_all(std::span<const Offer> offers, const std::function<Peak(Count)>& make) {
    // A few offers are not worth waking the other threads.
    const Count parts = offers.size() < 1000 ? 1 : shard_count;
    parallel_for(parts, [&](Count part) {
        for (Count i = 0; i < std::ssize(offers); ++i) {
            if (parts == 1 || offers[i].cell % shard_count == part) admit(offers[i], [&] { return make(i); });
        }
    });
    keep_within_bounds();
}

void PeakStore::merge(PeakStore& other) {
    while (block_ < other.block_) merge_blocks();
    for (Count i = 0; i < shard_count; ++i) move_entries(other.shards_.at(i), shards_.at(i));
    dropped_ += other.dropped_;
    keep_within_bounds();
}

void PeakStore::keep_within_bounds() {
    while (size() > most_peaks_ && block_ < trials_) merge_blocks();
    if (size() > 2 * most_peaks_) drop_weakest();
}

void PeakStore::move_entries(Shard& from, Shard& into) const {
    while (!from.empty()) {
        auto node = from.extract(from.begin());
        node.key() = key_of(node.mapped().beam, node.mapped().trial, node.key().cell);
        auto placed = into.insert(std::move(node));
        if (placed.inserted) continue;
        Entry& kept = placed.position->second;
        Entry& entry = placed.node.mapped();
        const Range dms = hull(kept.dms, entry.dms);
        if (kept.loses_to(entry.score, entry.trial)) kept = std::move(entry);
        kept.dms = dms;
    }
}

void PeakStore::merge_blocks() {
    block_ *= 2;
    parallel_for(shard_count, [this](Count i) {
        Shard finer = std::exchange(shards_.at(i), Shard(shards_.at(i).size()));
        move_entries(finer, shards_.at(i));
    });
}

void PeakStore::drop_weakest() {
    if (size() <= most_peaks_) return;
    std::vector<const Peak*> peaks;
    for (const Shard& shard : shards_) {
        for (const auto& [key, entry] : shard) peaks.push_back(&entry.peak);
    }
    const auto last = peaks.begin() + most_peaks_ - 1;
    std::ranges::nth_element(peaks, last, [](const Peak* a, const Peak* b) { return is_stronger_peak(*a, *b); });
    const Peak weakest = **last;
    const auto is_weaker = [&](const auto& item) { return is_stronger_peak(weakest, item.second.peak); };
    for (Shard& shard : shards_) dropped_ += static_cast<Count>(std::erase_if(shard, is_weaker));
}

Table PeakStore::table(PeakList list, Count most_harmonics) {
    drop_weakest();
    std::vector<Peak> peaks;
    peaks.reserve(size());
    for (Shard& shard : shards_) {
        for (auto& [key, entry] : shard) {
            entry.peak.hits = entry.dms.count;
            peaks.push_back(std::move(entry.peak));
        }
    }
    shards_ = {};
    list.peaks.reserve(peaks.size());
    for (const Peak* peak : strongest_first(peaks)) list.peaks.push_back(std::move(peaks[peak - peaks.data()]));
    if (searched_.has("dm")) {
        const auto [lowest, highest] = std::ranges::minmax(searched_.axis("dm").coordinates());
        list.dm_lowest = lowest;
        list.dm_highest = highest;
    }
    list.beams = length_along(searched_, "beam");
    Table table = list.table(most_harmonics);
    table.observation = searched_.observation;
    table.attributes["peaks_dropped"] = dropped_;
    table.attributes["trials_merged"] = std::min(block_, trials_);
    table.attributes.insert(searched_.attributes.begin(), searched_.attributes.end());
    if (dropped_ > 0) {
        table.warnings.push_back(fmt::format(
            "peaks were found at over {} frequencies, and the {} weakest were dropped; 'zap' the interference",
            most_peaks_, dropped_));
    }
    return table;
}

Parameter peak_threshold_parameter() {
    return {.name = "threshold",
            .default_text = fmt::format("{}", default_pulsar_threshold),
            .help =
                "The least significance, in Gaussian sigma after counting every trial. At -n, noise passes it about "
                "e^n / 2 times; such weak peaks are for `fold` to judge.",
            .least = -12,
            .most = 1e6};
}

Parameter shortest_period_parameter() {
    return {.name = "period_min",
            .default_text = fmt::format("{} s", default_shortest_period),
            .help = "The shortest period searched.",
            .unit = "s",
            .least = 1e-9};
}

Parameter longest_period_parameter() {
    return {.name = "period_max",
            .default_text = fmt::format("{} s", default_longest_period),
            .help = "The longest period searched; it is never more than a sixth of the series.",
            .unit = "s",
            .least = 1e-9};
}

TableId add_no_peaks(Graph& graph, PeakSearch search, const Observation& observation) {
    const Contract contract{.table_outputs = {PeakList::schema(search)}};
    return graph.add(contract, std::make_unique<NoPeaks>(search, observation)).tables[0];
}

}  // namespace skymill
