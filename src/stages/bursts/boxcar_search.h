#pragma once

#include <array>

#include "stages/graph.h"

namespace skymill {

/// Boxcars are searched in tiers. The first works on the series itself, and each further one on the means of 16 rows of
/// the tier before, with a noise level of its own. So a wide boxcar costs no more than a narrow one.
struct Tier {
    static constexpr Count coarsening = 16;
    static constexpr std::array<Count, 12> widths = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64};
    /// A width is searched only in a series of at least this many rows, and this many times the width. In a shorter one
    /// the noise cannot be told from the pulse.
    static constexpr Count least_rows = 32;
    static constexpr Count least_boxcars = 4;

    /// How many rows of the searched series make one of the tier's.
    Count factor = 1;
    /// The range of widths that it searches, in the tier's own rows.
    Count least_width = 1;
    Count most_width = 1;

    /// The tiers that reach up to `most_width` rows of the series.
    static std::vector<Tier> up_to(Count most_width);
    /// Those of its widths that it searches in a series of `rows`, in rows of that series.
    std::vector<Count> widths_in(Count rows) const;
};

struct BoxcarRequest {
    Count most_width = 1;
    float threshold = 7;
    /// The most detections that each tier keeps.
    Count capacity = 1;
    /// As in LevelRequest.
    bool zero_is_missing = false;
    std::vector<int> padded_rows;
};

/// What one tier found.
struct TierDetections {
    /// `line` counts the series as [beam][trial]. `start` and `width` are in rows of the searched series.
    struct Boxcar {
        double snr = 0;
        Count line = 0;
        Count start = 0;
        Count width = 0;
    };

    /// From one of the tables of `add_boxcar_search`.
    static TierDetections of(const Table& table);

    std::vector<Boxcar> boxcars;
    /// The length of the tier's own series.
    Count rows = 0;
    /// How many detections did not fit. None of them has an S/N of `complete_above` or more.
    Count dropped = 0;
    double complete_above = 0;
};

/// Searches each line of `series`, which has at most `beam` and one other axis longer than 1. There is a table for each
/// tier.
std::vector<TableId> add_boxcar_search(Graph& graph, StreamId series, BoxcarRequest request);

}  // namespace skymill
