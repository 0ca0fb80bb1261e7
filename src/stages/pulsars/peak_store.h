#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>

#include "stages/graph.h"
#include "stages/parameters.h"
#include "stages/pulsars/peaks.h"

namespace skymill {

/// Where one series or spectrum lies among those of a search.
struct TrialPlace {
    double dm = not_measured;
    double dm_step = not_measured;
    double acceleration = 0;
    double beam = 0;
    Count beam_index = 0;
    Count dm_index = 0;
    /// Its index along `time`, where each series was cut into windows.
    Count window = 0;
    /// Counts through the trials of a beam, with the DM slowest.
    Count trial = 0;
};

/// Gathers the peaks of a search in bounded memory, so that a bright source costs no other its place. Where there are
/// too many, each cell of frequency keeps only its best peak in every two trials, then in every four, and so on. What
/// is kept does not depend on the order in which the peaks come.
class PeakStore {
public:
    /// The last axis of `searched` runs along one series or spectrum.
    explicit PeakStore(StreamInfo searched, Count most_peaks = 200'000);

    /// The place of series number `series` among those of a call.
    TrialPlace place_of(Count series, Range rows, const Tile& tile) const;
    /// `score` orders the peaks of one cell. `make` is called only if the peak is kept; its place is filled in here,
    /// and the acceleration of its trial added to its own.
    void offer(const TrialPlace& place, Count cell, std::uint32_t score, const std::function<Peak()>& make);
    /// The same for many peaks, on all cores. `make` is given the index of the offer, and is called on any thread.
    struct Offer {
        const TrialPlace* place;
        Count cell;
        std::uint32_t score;
    };
    void offer_all(std::span<const Offer> offers, const std::function<Peak(Count)>& make);

    /// Takes over the peaks of a store of the same search, as if they had been offered here.
    void merge(PeakStore& other);

    /// `list` with the peaks and the range of DM filled in, as in PeakList::table. It empties the store.
    Table table(PeakList list, Count most_harmonics);
    /// The peaks that went with no better one of their cell left, which happens only if all trials are merged.
    Count dropped() const { return dropped_; }

private:
    struct Key {
        Count beam_and_block;
        Count cell;
        friend bool operator==(Key, Key) = default;
    };
    struct KeyHash {
        std::size_t operator()(Key key) const { return key.beam_and_block * 1'000'003 + key.cell; }
    };
    struct Entry {
        Count beam = 0;
        Count trial = 0;
        std::uint32_t score = 0;
        /// The DM trials of all the peaks that it stands for lie within these.
        Range dms;
        Peak peak;

        bool loses_to(std::uint32_t other_score, Count other_trial) const {
            return other_score != score ? other_score > score : other_trial < trial;
        }
    };

    /// The entries are divided by their cells, so that each thread can have its own.
    using Shard = std::unordered_map<Key, Entry, KeyHash>;
    static constexpr Count shard_count = 17;

    Key key_of(Count beam, Count trial, Count cell) const { return {beam * trials_ + trial / block_, cell}; }
    Count size() const;
    void admit(const Offer& offer, const std::function<Peak()>& make);
    /// Keeps each entry of `from` unless its place in `into` has a better one.
    void move_entries(Shard& from, Shard& into) const;
    void merge_blocks();
    void keep_within_bounds();
    /// Keeps the strongest `most_peaks_`.
    void drop_weakest();

    StreamInfo searched_;
    Count most_peaks_;
    /// In one beam.
    Count trials_ = 1;
    /// How many trials share the places of their cells.
    Count block_ = 1;
    std::array<Shard, shard_count> shards_;
    Count dropped_ = 0;
};

/// The parameter `threshold` of the stages that list peaks.
Parameter peak_threshold_parameter();
/// The parameters `period_min` and `period_max` of those that sum harmonics.
Parameter shortest_period_parameter();
Parameter longest_period_parameter();

/// An empty list. It stands in for a search that has nothing to try, so that the others are still sifted.
TableId add_no_peaks(Graph& graph, PeakSearch search, const Observation& observation);

}  // namespace skymill
