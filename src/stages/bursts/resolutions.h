#pragma once

#include <map>

#include "stages/cleaning/running_level.h"

namespace skymill {

/// A filterbank, or a set of series, at one time resolution. The stream is in series.
struct Resolution {
    StreamId stream{};
    /// How many of the search's samples make one row.
    Count factor = 1;
    /// Whether it is known that a value, times `gain`, has the noise of a sum of `factor` samples of unit variance.
    bool normalized = false;
    float gain = 1;
    /// Whether an exact zero stands for a missing value.
    bool zero_is_missing = false;
    /// How many samples later than the finest resolution its rows come to exist.
    Count wait = 0;
};

/// Makes the coarser resolutions of one stream as they are asked for, and each only once.
class Resolutions {
public:
    Resolutions(Graph& graph, const Resolution& finest);

    /// Tells it of sums of the finest that the graph already has.
    void adopt(StreamId stream, Count factor);
    /// Plain sums. `factor` must be a multiple of the finest's.
    Resolution summed(Count factor);
    /// The factors of the sums, rising, that lie on the way from the finest to `factor`.
    std::vector<Count> factors_up_to(Count factor) const;

    /// Whether the baseline that `normalize` removed can be put back.
    bool can_restore() const { return removed_.has_value(); }
    /// With that baseline put back, and one removed that is long enough for pulses of 16 rows. The factors that are
    /// asked for must rise, each a multiple of the last.
    Resolution with_long_baseline(Count factor);

private:
    /// Means of the samples with their baseline back, and the noise of one sample, both in the recording's own units.
    struct Restored {
        StreamId means{};
        StreamId scales{};
        Count factor = 1;
    };

    const Restored& restored(Count factor);

    Graph& graph_;
    Resolution finest_;
    std::map<Count, StreamId> sums_;
    std::optional<RunningLevel> removed_;
    /// The coarsest so far.
    std::optional<Restored> restored_;
};

}  // namespace skymill
