#pragma once

#include "stages/bursts/swept_band.h"
#include "stages/bursts/waterfall.h"

namespace skymill {

/// The sum and the weight of some samples.
struct PixelSum {
    double sum = 0;
    double weight = 0;

    PixelSum& operator+=(const PixelSum& other) { return *this = {sum + other.sum, weight + other.weight}; }
    friend PixelSum operator+(PixelSum a, const PixelSum& b) { return a += b; }
    friend PixelSum operator-(const PixelSum& a, const PixelSum& b) { return {a.sum - b.sum, a.weight - b.weight}; }
    /// Its S/N in white noise, above a level for each sample.
    double snr(double level) const;
};

/// How far a sub-band of a waterfall must be shifted, in pixels, to be dedispersed at `dm`.
Count shift_to(double dm, const SweptBand::SubBand& sub_band, const Waterfall& waterfall);

/// Some pixels of one sub-band. Those outside the waterfall are missing.
PixelSum tally_of(const Waterfall& waterfall, Count sub_band, Range pixels);

/// The sum of some sub-bands of a waterfall, dedispersed at a DM near its own.
class PulseProfile {
public:
    /// Pixels outside `pixels` are missing.
    PulseProfile(const Waterfall& waterfall, const SweptBand& band, Range part, double dm, Range pixels);

    Range pixels() const { return pixels_; }
    PixelSum over(Range some) const;

    /// The boxcar with the highest S/N that has a pixel in `near`, and is no wider than `most_width`.
    Range best_boxcar(Range near, Count most_width, double level) const;
    /// The highest S/N of a Gaussian filter whose centre is within `reach` of `centre`, and where that is. Unlike that
    /// of a boxcar, it changes smoothly with the DM.
    struct Match {
        double snr = 0;
        double centre = 0;
    };
    Match best_gaussian(double centre, double reach, double sigma, double level) const;

private:
    Range pixels_;
    /// Running totals, from nothing at index 0.
    std::vector<PixelSum> totals_;
};

}  // namespace skymill
