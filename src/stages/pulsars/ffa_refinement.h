#pragma once

#include "stages/operator.h"
#include "stages/pulsars/ffa_plan.h"

namespace skymill {

/// At long periods the multiples of a bright pulsar's lie several to a Fourier bin, and must not hide what is between
/// them. So each bin has this many cells, and each cell keeps a boxcar of its own.
inline constexpr Count ffa_cells_per_bin = 16;

/// A refined boxcar. ffa_refine.cl has the same struct.
struct FfaFind {
    /// Which of the call's series.
    int line;
    int cell;
    float offset;
    float duty;
    float snr;

    /// Its frequency, in Fourier bins.
    double turns() const { return cell / double{ffa_cells_per_bin} + offset; }
};

/// Refines the coarse boxcars in `cells`, of which each series of the call's first input has `cell_count`. Those that
/// reach `least_snr`, and are not the flanks of others, go to `take` on the downloader's thread.
void refine_ffa_cells(Work& work, const FfaPlan& plan, const Buffer& cells, Count cell_count, double least_snr,
                      std::function<void(const std::vector<FfaFind>&)> take);

}  // namespace skymill
