#pragma once

#include <array>
#include <climits>
#include <cstdint>
#include <functional>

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
        int least_delay = INT_MAX;    ///< The least delay of any term.
        int longest_delay = INT_MIN;  ///< The largest delay and offset of any term.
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

    static_assert(sizeof(Job) == 96 && sizeof(Term) == 32, "dedisperse.cl reads these two as they lie in memory");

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

    /// The tables are made on all cores, so `delay` may be called on any thread.
    void add(const std::vector<Outputs>& wanted);

private:
    void add_jobs(const Outputs& wanted);
    /// Adds one job for the outputs `chosen`. It adds nothing, and returns false, if their offsets would not fit.
    bool add_job(const Outputs& wanted, Range chosen);
};

/// The tables of several plans, which then take no more launches than one.
struct DelaySteps {
    DelaySums direct;
    /// The two steps of the sub-band method.
    DelaySums within;
    DelaySums across;
};

/// The sub-band method loses a few per cent of the S/N of a pulse that is one sample wide, so it is used only where its
/// speed is needed.
bool suits_direct_sums(const DispersedBand& band);

/// Some channels of a wider band, which are dedispersed on their own.
struct BandPiece {
    /// Their indices in the stream.
    std::vector<int> channels;
    /// The series begin this many rows early, so that they hold the pulses that entered the wider band before row 0.
    Count lead = 0;
};

/// How the trials of one time resolution are summed: directly, or in sub-bands at a few DMs and then across those.
class DelayPlan {
public:
    /// `dms` must rise. The sums are direct if `exact` is set, if the channels are few, or if the trials are far apart.
    /// How a trial of a grid is summed does not depend on where the grid ends.
    DelayPlan(DispersedBand band, std::vector<double> dms, Count downsampling, bool exact, BandPiece piece = {});

    /// Row r of a trial's series has the pulse that is in the highest of the summed channels at row
    /// `r + advance(trial) - lead()`. The advance is about that channel's delay in the wider band, so that the series
    /// of all pieces have a pulse in nearly the same row. Both are 0 without a piece.
    Count advance(Count trial) const;
    Count lead() const { return piece_.lead; }
    /// The largest sum of a trial's advance and its rounded sweep.
    Count reach() const { return advance(std::ssize(dms_) - 1) + sweep(); }
    /// How many sub-band series lie between the two steps; 0 for direct summation.
    Count partial_sums() const { return std::ssize(groups_) * std::ssize(sub_bands_); }
    /// A bound on the delays of the second step, in rows.
    Count spread() const;
    Count table_bytes() const;

    /// A plan that makes only `trials`, with the same sums. It must have no piece.
    DelayPlan part(Range trials) const;
    bool is_whole_band() const { return piece_.channels.empty(); }

    /// A key for caching: plans with the same identity have the same steps.
    std::string identity() const;
    /// Adds its trials after those that `steps` has. The tables are large, so they are made only for a run.
    void add_to(DelaySteps& steps) const;

private:
    /// Trials that share their sub-band sums, and the DM that those are made at.
    struct Group {
        Range trials;
        double dm = 0;
    };

    Count delay(double dm, double frequency) const;
    Count sweep() const { return delay(dms_.back(), band_.lowest); }
    /// The indices in the stream of some of `band_`'s channels.
    std::vector<int> sources(std::vector<int> channels) const;
    void split_band(Count sub_bands);
    void group_trials(double dm_span);

    /// Cut to the piece, and with the sampling time after downsampling.
    DispersedBand band_;
    BandPiece piece_;
    /// The delay of the piece's highest channel, in rows for each unit of DM.
    double advance_per_dm_ = 0;
    std::vector<double> dms_;
    std::vector<int> falling_channels_;
    /// The channels of each sub-band, from the highest frequency down.
    std::vector<std::vector<int>> sub_bands_;
    std::vector<Group> groups_;
};

}  // namespace skymill
