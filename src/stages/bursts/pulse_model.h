#pragma once

#include "stages/bursts/boxcar.h"
#include "stages/bursts/swept_band.h"
#include "stages/bursts/waterfall.h"

namespace skymill {

/// Whether the sweep of `a` meets that of `b`, within the band of `b`.
bool sweeps_cross(const SweptBand& band, const Boxcar& a, const Boxcar& b);

/// Where the signal of a measured pulse lies: one profile, at one DM, with its own brightness in each sub-band. It
/// tells what the pulse adds to any other boxcar, and takes the pulse out of other waterfalls.
struct PulseModel {
    double dm = 0;
    /// The times between which there is signal, and the sub-bands that may have some.
    double first = 0;
    double last = 0;
    Range reach;
    /// How many samples after `first`, and before `last`, hold too little of the signal to show above the noise.
    double faint_before = 0;
    double faint_after = 0;
    /// The share of the signal before each of some evenly spaced times, from `first` to `last`.
    std::vector<float> shares{0, 1};
    /// For each sub-band of the whole band: the sum of the signal, and the weight of one sample. Without them the
    /// signal is no longer in the data, and the pulse adds nothing to any boxcar.
    std::vector<float> fluences;
    std::vector<float> weights;
    /// A time that was masked when the pulse was measured, and may hold this share of its signal beyond `shares`.
    struct Gap {
        double first = 0;
        double last = 0;
        double share = 0;
    };
    std::vector<Gap> gaps;

    /// A boxcar that holds all of it.
    Boxcar extent() const { return {(first + last) / 2, last - first, dm, reach}; }
    double shown_length() const { return last - faint_after - first - faint_before; }
    /// The S/N that it gives `boxcar` in white noise.
    double snr_in(const SweptBand& band, const Boxcar& boxcar) const;
    /// The most that its gaps may add to that.
    double unseen_snr_in(const SweptBand& band, const Boxcar& boxcar) const;
    /// Makes the pixels missing that hold its signal, or lie within `margin` samples of it.
    void mask(const SweptBand& band, Waterfall& waterfall, double margin) const;
    /// Makes only those missing in which its signal shows.
    void mask_closely(const SweptBand& band, Waterfall& waterfall) const;
    /// Takes off no more than the waterfall shows of it. A wide pulse may have been measured with narrow ones in it,
    /// which are masked by now.
    void subtract(const SweptBand& band, Waterfall& waterfall) const;

private:
    double share_before(double time) const;
    /// The share of a sub-band's signal that falls between two times, when that sub-band is dedispersed at `other_dm`.
    double share_between(const SweptBand::SubBand& sub_band, double other_dm, double from, double to) const;
    /// False only if no pixel of the waterfall lies between the two times along the pulse's sweep.
    bool reaches(const SweptBand& band, const Waterfall& waterfall, double from, double to) const;
    /// The pixels of a sub-band that hold what lies between two of the pulse's times.
    Range pixels_of(const SweptBand::SubBand& sub_band, const Waterfall& waterfall, double from, double to) const;
    void mask_between(const SweptBand& band, Waterfall& waterfall, double from, double to) const;
};

}  // namespace skymill
