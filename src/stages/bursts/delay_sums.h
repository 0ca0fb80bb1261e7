#pragma once

#include <array>
#include <functional>

#include "stages/bursts/dm_grid.h"

namespace skymill {

/// The tables for one launch of `sum_delayed` in dedisperse.cl, which makes series that are sums of delayed series.
struct DelaySums {
    /// The most sums that one work-group makes from the same sources.
    static constexpr int batch = 16;

    /// Row r of its output i is the sum over its terms of the source's row `r + shifts[i] + delay + offsets[i]`.
    struct Job {
        int first_term = 0;
        int terms = 0;
        int first_output = 0;
        int output_step = 1;
        int outputs = 0;
        int longest_delay = 0;  ///< With its offset.
        int longest_shift = 0;
        std::array<int, batch> shifts{};
    };
    struct Term {
        int source = 0;
        int delay = 0;
        int spread = 0;  ///< The largest offset.
        int unused = 0;
        std::array<std::uint8_t, batch> offsets{};
    };

    /// The outputs `first_output + i * output_step`, in which `sources[term]` has `delay(i, term)`.
    struct Outputs {
        std::vector<int> sources;
        Count first_output = 0;
        Count output_step = 1;
        Count count = 0;
        std::function<Count(Count, Count)> delay;
    };

    std::vector<Job> jobs;
    std::vector<Term> terms;
    Count outputs = 0;
    Count longest_shift = 0;

    void add(const Outputs& wanted);

private:
    /// For the outputs `chosen`. Adds nothing, and returns false, if their offsets would not fit.
    bool add_job(const Outputs& wanted, Range chosen);
};

/// How the trials of one time resolution are summed: directly, or in sub-bands at a few DMs and then across those.
class DelayPlan {
public:
    /// `dms` rise. With `exact`, or where it is no slower, every channel gets its own rounded delay.
    DelayPlan(DispersedBand band, std::vector<double> dms, Count downsampling, bool exact);

    /// The rounded delay of the lowest channel at the last trial.
    Count sweep() const { return delay(dms_.back(), band_.lowest); }
    /// The series between the two steps; 0 for direct summation.
    Count partial_sums() const { return std::ssize(split_.groups) * std::ssize(split_.sub_bands); }
    /// No delay of the second step is longer.
    Count spread() const;
    Count table_bytes() const;

    /// One step or two. They are large, so planning does without them.
    std::vector<DelaySums> steps() const;

private:
    struct Split {
        /// Channels, from the highest down.
        std::vector<std::vector<int>> sub_bands;
        /// Trials that share their sub-band sums.
        std::vector<Range> groups;
    };

    Count delay(double dm, double frequency) const;
    Split split_into(Count sub_bands) const;
    /// In values read for each row.
    Count cost(const Split& split) const;

    DispersedBand band_;
    std::vector<double> dms_;
    std::vector<int> falling_channels_;
    Split split_;
};

}  // namespace skymill
