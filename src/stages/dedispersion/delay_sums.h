#pragma once

#include <array>
#include <functional>

#include <cstdint>
#include "stages/dedispersion/dm_grid.h"

namespace skymill {

/// The tables for one launch of `sum_delayed` in dedisperse.cl, which makes series that are sums of delayed series.
struct DelaySums {
    /// The most sums that one work-group makes from the same sources.
    static constexpr int batch = 16;
    /// The most by which the delays of one source may differ among those sums, once their shifts are taken out.
    static constexpr int most_offset = 128;

    /// Row r of its output i is the sum over its terms of the source's row `r + shifts[i] + delay + offsets[i]`.
    struct Job {
        int first_term = 0;
        int terms = 0;
        int first_output = 0;
        int output_step = 1;
        int outputs = 0;
        int longest_delay = 0;  ///< The largest delay and offset of any term.
        int longest_shift = 0;
        std::array<int, batch> shifts{};
    };
    /// One source of a job. Its delay for output i is `delay + offsets[i]`.
    struct Term {
        int source = 0;
        int delay = 0;
        int spread = 0;  ///< The largest offset.
        int unused = 0;  ///< Aligns the offsets, which the kernel reads as one vector.
        std::array<std::uint8_t, batch> offsets{};
    };

    static_assert(sizeof(Job) == 92 && sizeof(Term) == 32, "dedisperse.cl reads these two as they lie in memory");

    /// A request for `count` sums. Sum i goes to the series `first_output + i * output_step`, and takes each
    /// `sources[term]` with the delay `delay(i, term)`.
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
    /// Adds one job for the outputs `chosen`. It adds nothing, and returns false, if their offsets would not fit.
    bool add_job(const Outputs& wanted, Range chosen);
};

/// How the trials of one time resolution are summed: directly, or in sub-bands at a few DMs and then across those.
class DelayPlan {
public:
    /// `dms` must rise. The sums are direct if `exact` is set, if the channels are few, or if the trials are far apart.
    /// How a trial of a grid is summed does not depend on where the grid ends.
    DelayPlan(DispersedBand band, std::vector<double> dms, Count downsampling, bool exact);

    /// The rounded delay of the lowest channel at the last trial.
    Count sweep() const { return delay(dms_.back(), band_.lowest); }
    /// How many sub-band series lie between the two steps; 0 for direct summation.
    Count partial_sums() const { return std::ssize(groups_) * std::ssize(sub_bands_); }
    /// A bound on the delays of the second step, in rows.
    Count spread() const;
    Count table_bytes() const;

    /// A key for caching: plans with the same identity have the same steps.
    std::string identity() const;
    /// The tables of the one direct step, or of the two sub-band steps. They are large, so they are made only for a
    /// run.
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
    /// The channels of each sub-band, from the highest frequency down.
    std::vector<std::vector<int>> sub_bands_;
    std::vector<Group> groups_;
};

}  // namespace skymill
