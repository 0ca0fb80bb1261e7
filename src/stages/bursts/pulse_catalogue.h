#pragma once

#include <cmath>
#include <list>
#include <map>

#include "stages/bursts/burst_search.h"
#include "stages/bursts/judging.h"
#include "stages/bursts/pictures.h"
#include "stages/bursts/pulse_fit.h"

namespace skymill {

/// When something was decided: by which finder, and at the end of which of its stretches, in samples.
struct FinderStamp {
    Count finder = 0;
    Count time = 0;
};

/// A pulse that a finder has measured.
struct FoundPulse : PulseFit {
    Count beam = 0;
    /// Empty for a pulse that is believed on its own evidence.
    std::string reason;
    /// In a storm the beams are compared before the search ends. The verdict is then kept here, since the pulses in the
    /// other beams may be dropped afterwards.
    std::optional<BeamCoincidence> coincidence;
    /// Whether it is an impulse that cleaning has masked.
    bool masked = false;
    FinderStamp found;
    /// The pulse whose row stands for this one too, and since when that pulse's model covers it.
    std::shared_ptr<FoundPulse> successor;
    std::optional<FinderStamp> withdrawn;
    /// Set once it has given way in a storm.
    bool dropped = false;

    /// How many peaks it explains, and the times that they span.
    Count members = 0;
    double first_time = 0;
    double last_time = 0;

    /// Its id in the rows that were announced, and then in the whole table.
    Count id = -1;
    std::optional<Waterfall> picture;
};

/// The pulses of one search, which its finders share. Each finder works through the recording at its own pace, and may
/// know only what the finders before it are sure to have found by then. So the result does not depend on how the rows
/// are divided among calls.
class PulseCatalogue {
public:
    using Entry = std::shared_ptr<FoundPulse>;

    explicit PulseCatalogue(BurstSearch search);

    const BurstSearch& search() const { return search_; }
    /// Returns the number of a new finder.
    Count add_finder();

    /// The pulses of a beam that have signal between two times, as far as `finder` may know them: its own, and those
    /// that the earlier finders had found by `time`.
    std::vector<Entry> known(Count beam, double from, double to, const FinderStamp& horizon) const;
    void add(const Entry& pulse);
    /// Makes `part` and its peaks members of `whole`.
    static void withdraw(FoundPulse& part, const Entry& whole, const FinderStamp& stamp);
    void add_event(const BoxcarPeak& peak, const Entry& pulse);
    /// Counts peaks that a storm left no room or time for.
    void drop_peaks(Count count) { peaks_dropped_ += count; }
    /// The finder will ask no more about what came before `time`.
    void pass(Count finder, Count beam, double time);

    /// A row for each pulse, judged on its own evidence alone, and with no group.
    std::vector<Burst> uncompared_rows_of(const std::vector<Entry>& pulses) const;
    /// The same, with the beams compared.
    std::vector<Burst> rows_of(const std::vector<Entry>& pulses) const;

    /// The end of the search: its rows strongest first, the pulse of each, and its events.
    struct Findings {
        std::vector<Burst> bursts;
        std::vector<Entry> pulses;
        std::vector<BurstEvent> events;
        /// Those that were found and are not among `events`.
        Count events_dropped = 0;
        /// What gave way in storms.
        Count peaks_dropped = 0;
        Count rows_dropped = 0;
    };
    const Findings& findings();

    /// What a pipe's rows are announced as, while it is read.
    std::optional<TableId> burst_table;
    std::optional<TableId> picture_table;
    Count rows_announced = 0;
    /// Set by `cutouts`, to have the finders take pictures.
    std::optional<Pictures> pictures;

private:
    struct Beam {
        std::vector<Entry> pulses;
        /// How many of them may give way.
        Count marked = 0;
        /// Those that some finder may still ask about.
        std::list<Entry> recent;
        std::vector<double> passed;
    };
    struct Event {
        BoxcarPeak peak;
        Entry pulse;
    };

    bool may_give_way(const FoundPulse& pulse) const;
    void thin_storms(Beam& beam);
    double coincidence_reach() const;
    std::vector<BeamCoincidence> coincidences_of(const std::vector<Burst>& rows) const;
    void thin_storms_in_all_beams();
    void keep_strongest_events();

    BurstSearch search_;
    std::vector<Beam> beams_;
    /// How many rows were believed on their own evidence since the beams were last compared.
    Count rows_to_compare_ = 0;
    /// Every pulse before this time has its `coincidence`.
    double compared_until_ = -HUGE_VAL;
    std::vector<Event> events_;
    Count events_dropped_ = 0;
    Count peaks_dropped_ = 0;
    Count rows_dropped_ = 0;
    std::optional<Findings> findings_;
};

}  // namespace skymill
