#pragma once

#include <cstdint>

#include "stages/operator.h"

// What the host tells the kernels of fold.cl, which has the same structs and gives their units.

namespace skymill {

/// One work-group sums this many rows of a series.
inline constexpr Count fold_strip = 1024;
/// The delays of sub-bands are in this many parts of a row.
inline constexpr double fold_delay_units = 256;

/// The pulse phase during a run of rows, in fixed point.
struct PhaseRun {
    std::uint64_t phase;
    std::uint64_t rate;
    std::uint64_t bin_width;
    int origin;
    int first;
    int end;
    int unused = 0;
};

struct FoldTask {
    Count first_cell;
    int series;
    int bins;
    int first_run;
    int runs;
};

/// A phase that grows evenly: its turns at the centre of a run's first row, and those in each row.
struct EvenPhase {
    long double turns = 0;
    long double rate = 0;
};

/// Appends the runs that cover `slab`, which may begin before row 0. They start at the multiples of `length`, so that
/// sums do not depend on how the recording is cut into calls. `phase_from` is given the first row of each.
void add_phase_runs(std::vector<PhaseRun>& runs, Range slab, Count length, Count bins,
                    const std::function<EvenPhase(Count)>& phase_from);

/// How many groups of targets one work-group of `fold_subbands` takes, where there are `groups` in all.
Count fold_bundle(const Device& device, Count groups);
ProgramSource fold_program(const Device& device, Count bundle = 1);
/// A launch of that program's kernels.
Grid fold_grid(const Device& device, Count groups);

}  // namespace skymill
