#pragma once

#include <array>
#include <vector>

#include "core/count.h"

namespace skymill {

/// The widths of the boxcars, in bins. Each is half as wide again as the last.
inline constexpr std::array<int, 14> ffa_widths{1, 2, 3, 4, 6, 9, 13, 19, 28, 42, 63, 94, 141, 211};
/// A work-group holds `ffa_radix` profiles of up to `most_ffa_bins` in 32 KiB.
inline constexpr Count ffa_radix = 8;
inline constexpr Count most_ffa_bins = 1000;
inline constexpr Count least_ffa_bins = 12;
inline constexpr Count most_ffa_passes = 8;

/// One transform: the trial periods from `bins` to `bins + 1` samples. ffa.cl has the same struct.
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
    /// How many blocks of rows each pass joins into one.
    std::array<int, most_ffa_passes> radices{};
    /// For each width, what turns a boxcar's sum into its S/N.
    std::array<float, ffa_widths.size()> gains{};

    /// The rows of a block, which are also its trial periods, after so many passes.
    Count block_rows(Count passes_done) const;
    /// The work-groups of a pass.
    Count groups(Count pass) const { return ceil_div(rows, block_rows(pass + 1)) * block_rows(pass); }
};
static_assert(sizeof(FfaJob) == 112, "ffa.cl reads it as it lies in memory");

/// The jobs that work on sums of the same number of samples.
struct FfaSection {
    Count factor = 1;
    Range jobs;
};

/// The transforms that cover a range of periods in one series.
struct FfaPlan {
    /// The periods are in samples. Profiles have at least `least_bins` wherever the period has so many samples.
    FfaPlan(Count samples, double shortest_period, double longest_period, Count least_bins);

    Count samples;
    std::vector<FfaJob> jobs;
    std::vector<FfaSection> sections;

    /// About how many independent boxcars a section tries in one series.
    double trials(const FfaSection& section) const;
};

}  // namespace skymill
