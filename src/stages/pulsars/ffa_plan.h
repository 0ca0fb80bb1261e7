#pragma once

#include <array>
#include <vector>

#include "core/count.h"

namespace skymill {

/// The widths of the coarse boxcars, in bins. The transform's rounding spreads any pulse over about two.
inline constexpr std::array<int, 11> ffa_widths{2, 3, 5, 9, 16, 28, 48, 80, 130, 210, 330};
/// A wider pulse is nearly a sine, which a boxcar of this share of a turn matches well enough.
inline constexpr double widest_ffa_duty = 0.4;
/// A work-group holds up to `ffa_radix` profiles, as many as fit in 32 KiB.
inline constexpr Count ffa_radix = 16;
inline constexpr Count most_ffa_bins = 1000;
inline constexpr Count least_ffa_bins = 12;
inline constexpr Count most_ffa_passes = 8;
/// ffa_refine.cl counts the samples of a series in an int.
inline constexpr Count most_ffa_samples = Count{1} << 30;
/// The passes can join so many turns, even at the least radix.
inline constexpr Count most_ffa_turns = 1'500'000;
/// The most that `FfaPlan::least_bins` may be.
inline constexpr Count most_fine_ffa_bins = 500;

/// One transform: the trial periods from `bins - 1` to `bins + 1` coarse bins. ffa.cl has the same struct.
struct FfaJob {
    int bins = 0;
    /// The whole turns in the series.
    int rows = 0;
    int passes = 0;
    /// How many of `ffa_widths` are tried.
    int widths = 0;
    /// The turns that the series lasts at a period of `bins`: their whole number, and the rest.
    int whole_turns = 0;
    float part_turn = 0;
    /// How many blocks of rows each pass joins into one, and the rows in each of those, which are also its profiles.
    std::array<int, most_ffa_passes> radices{};
    std::array<int, most_ffa_passes> block_rows{};
    /// For each width, the standard deviation of a boxcar's sum in noise.
    std::array<float, ffa_widths.size()> noises{};

    /// The work-groups of a pass.
    Count groups(Count pass) const {
        return ceil_div(rows, Count{block_rows.at(pass)} * radices.at(pass)) * block_rows.at(pass);
    }
};
static_assert(sizeof(FfaJob) == 132, "ffa.cl reads it as it lies in memory");

/// The jobs whose coarse bins are sums of the same number of samples.
struct FfaSection {
    Count factor = 1;
    /// What the series is multiplied by, before it is rounded to integers.
    double scale = 1;
    Range jobs;
};

/// How coarse the transform's bins are.
struct FfaCoarseness {
    /// The samples in a bin, until the period has room for more. The DM trials are spaced for it. Only the shortest
    /// periods, of a few tens of samples, always have bins of one.
    Count least_factor = 2;
    /// Bins take more samples than that only where a turn keeps so many of them.
    Count least_bins = 0;

    /// The finest that a search of `samples` in all can afford, as judged by the bins of all its profiles. The
    /// shortest period is in samples, and `fine_bins` is FfaPlan::least_bins.
    static FfaCoarseness affordable(double samples, double shortest_period, Count fine_bins);
};

/// The transforms that cover a range of periods in one series.
struct FfaPlan {
    /// The periods are in samples.
    FfaPlan(Count samples, double shortest_period, double longest_period, Count least_bins, FfaCoarseness coarseness);

    Count samples;
    /// A refined fold has at least so many bins in a turn, wherever the period has so many samples.
    Count least_bins;
    std::vector<FfaJob> jobs;
    std::vector<FfaSection> sections;

    /// About how many independent refined boxcars a section could give in one series.
    double trials(const FfaSection& section) const;
};

}  // namespace skymill
