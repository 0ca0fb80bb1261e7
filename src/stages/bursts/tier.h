#pragma once

#include <array>

#include "stages/bursts/resolutions.h"

namespace skymill {

/// One series that is searched with boxcars: a DM in a part of the band. It is the sum of some delayed lines of a
/// stream.
struct TrialSeries {
    struct Term {
        int line = 0;
        int delay = 0;
    };

    double dm = 0;
    Range band;
    std::vector<Term> terms;
    /// It has all its channels only from this row of the tier on, and until this many rows before the tier's end.
    Count first_row = 0;
    Count lost_rows = 0;
    /// The mean delay of its channels, in the tier's rows.
    Count centre_delay = 0;
    double threshold = 0;
};

/// Trials that are searched at one time resolution, with one range of widths.
struct Tier {
    static constexpr std::array<Count, 12> widths = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64};
    /// A width is searched only in a series of at least this many rows, and this many times the width. In a shorter one
    /// the noise cannot be told from the pulse.
    static constexpr Count least_rows = 32;
    static constexpr Count least_boxcars = 4;

    /// The lines that the trials sum. Row r holds the pulses whose time at the highest channel is that of row `r -
    /// lead`.
    Resolution series;
    Count lead = 0;
    std::vector<TrialSeries> trials;
    /// In its own rows. Both are among `widths`.
    Count least_width = 1;
    Count most_width = 1;
    /// The rows that are searched at once.
    Count strip = 0;
    /// The longest delay of any channel in any trial, in samples.
    double sweep = 0;
    /// Where its peaks are measured, finest first.
    std::vector<Resolution> resolutions;

    /// The length of `series`, which is known once it has been searched.
    Count rows = 0;

    /// How many rows apart the boxcars of a width start; see NARROW in boxcar_search.cl.
    static constexpr Count stride_of(Count width) { return width > 8 ? 4 : 1; }
    Count factor() const { return series.factor; }
    /// A boxcar at the end of a strip, and its flank, reach this many rows past it.
    Count lookahead() const { return 2 * most_width; }
    /// About how many samples must follow a strip before it can be searched.
    double wait() const { return sweep + static_cast<double>(series.wait + lookahead() * factor()); }
};

}  // namespace skymill
