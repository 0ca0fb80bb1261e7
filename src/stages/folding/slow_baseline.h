#pragma once

#include "stages/folding/fold_layout.h"

namespace skymill {

/// The baseline that `normalize` removed from each sub-band, which the fold of a slow pulsar needs back.
class SlowBaseline {
public:
    /// `chunk` is that of BaselineSteps.
    SlowBaseline(const FoldLayout& layout, Count beams, Count chunk);

    /// Whether the baseline can hold anything of a pulse with this period.
    bool affects(double period) const;
    /// Whether it takes more than a few per cent from a pulse of this width, in seconds.
    bool weakens(double width) const { return width > chunk_seconds_ / 2; }
    /// Takes `chunks` of BaselineSteps for some `beams`, as [chunk][beam][channel].
    void add(const float* steps, Range chunks, Range beams);
    /// Adds it to the fold of `target`, less its running mean over one period. That mean takes the drifts with it, and
    /// nothing of any pulse.
    void restore(FoldCube& cube, const FoldTarget& target, double dispersion_constant) const;

private:
    /// The level of a sub-band at the centre of each chunk, in units of the noise of a sample.
    std::vector<double> levels(Count beam, Count subband, double period) const;

    const FoldLayout& layout_;
    Count chunks_;
    double chunk_seconds_;
    /// [beam][subband][chunk]: the mean step of the channels.
    std::vector<float> steps_;
};

}  // namespace skymill
