#pragma once

#include <array>
#include <functional>

#include "stages/dedispersion/dm_grid.h"

namespace skymill {

/// The tables for one launch of `sum_delayed` in dedisperse.cl, which makes series that are sums of delayed series.
struct DelaySums {
    /// The most sums that one work-group makes from the same sources.
    static constexpr int batch = 16;
    static constexpr int most_offset = 128;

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
    /// `dms` rise. With `exact`, few channels or trials far apart, every channel gets its own rounded delay. How a
    /// trial of a grid is summed does not depend on where the grid ends.
    DelayPlan(DispersedBand band, std::vector<double> dms, Count downsampling, bool exact);

    /// The rounded delay of the lowest channel at the last trial.
    Count sweep() const { return delay(dms_.back(), band_.lowest); }
    /// The series between the two steps; 0 for direct summation.
    Count partial_sums() const { return std::ssize(groups_) * std::ssize(sub_bands_); }
    /// No delay of the second step is longer.
    Count spread() const;
    Count table_bytes() const;

    /// Plans with the same bytes here have the same steps.
    std::string identity() const;
    /// One step or two. They are large, so planning does without them.
    std::vector<DelaySums> steps() const;

private:
    /// Trials that share their sub-band sums, and the DM that those are made at.
    struct Group {
        Range trials;
        double dm = 0;
    };

    Count delay(double dm, double frequency) const;
    void split_band(Count sub_bands);
    void group_trials(double dm_span);

    DispersedBand band_;
    std::vector<double> dms_;
    std::vector<int> falling_channels_;
    /// Channels, from the highest down.
    std::vector<std::vector<int>> sub_bands_;
    std::vector<Group> groups_;
};

}  // namespace skymill
