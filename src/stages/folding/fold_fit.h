#pragma once

#include "stages/folding/alignment.h"

namespace skymill {

/// How far each correction may go.
struct FitRange {
    /// For `drift` and `bulge`, to either side.
    double most_drift = 0;
    double least_sweep = 0;
    double most_sweep = 0;
    double most_twist = 0;
};

/// How a signal is spread over the rows of one axis.
struct Spread {
    explicit Spread(const std::vector<RowResponse>& responses);

    /// The share of the rows that it would fill if it were even within them, and how many rows there are.
    double share = 1;
    Count rows = 0;
    /// Its S/N without the eighth of the rows in which it is strongest.
    double snr_elsewhere = 0;
    /// The most S/N that a steady signal could have, given all rows but the three strongest. A fit of phase, period and
    /// derivative can line up any three sparks. Where one row is far too strong for that, it is the S/N of those others
    /// alone.
    double steady_snr = 0;
};

/// A fold with its rows lined up.
class FoldFit {
public:
    /// Climbs to the nearest maximum of the S/N. `cube` must have had its means removed.
    FoldFit(const FoldCube& cube, const FitRange& range, Corrections start = {});

    /// Looks for a higher maximum anywhere in the range.
    void search(const FoldCube& cube);
    /// Goes back to the DM that was folded at.
    void keep_sweep(const FoldCube& cube);

    Corrections corrections() const {
        return {time_.values()[0], time_.values()[1], band_.values()[0], time_.values()[2]};
    }
    /// The error of `drift` is that of `middle_drift`.
    Corrections errors() const;
    /// Its S/N allows for the noise that either axis shows.
    const PulseMatch& pulse() const { return pulse_; }
    /// The S/N against the noise that the sub-bands alone show. A binary that is not lined up in time still has it.
    double snr_in_band() const { return band_pulse_.snr; }
    /// The S/N as far as it is steady.
    double evidence() const;
    /// The filter's output without the harmonics that `is_shared` picks by their numbers, as a share of all of it.
    RowResponse share_without(const std::function<bool(Count)>& is_shared) const;
    double sample_noise() const { return band_.rows().sample_noise(); }
    const Alignment& in_time() const { return time_; }
    Spread spread_in_time() const { return Spread(time_.rows().responses(time_pulse_)); }
    Spread spread_in_band() const { return Spread(band_.rows().responses(band_pulse_)); }
    /// The S/N with another `sweep`, as a share of that with its own.
    double share_at_sweep(double sweep) const;

    /// Whether the profile repeats `factor` times in a turn, as far as can be told.
    bool repeats(Count factor) const;
    /// Whether the pulses that are a `factor`th of a turn apart plainly differ in height.
    bool alternates(Count factor) const;

private:
    void polish(const FoldCube& cube);
    void realign_time(const FoldCube& cube);
    void realign_band(const FoldCube& cube);
    void match_both();

    Alignment::Bounds time_bounds_;
    Alignment::Bounds band_bounds_;
    Alignment time_;
    Alignment band_;
    /// The corrections of the other axis with which each was summed.
    Corrections summed_with_;
    PulseMatch time_pulse_;
    PulseMatch band_pulse_;
    /// The sub-bands, with the noise of both axes.
    HarmonicRows whole_;
    PulseMatch pulse_;
};

}  // namespace skymill
