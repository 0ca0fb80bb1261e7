#pragma once

#include "core/count.h"

namespace skymill {

/// A boxcar that follows a dispersion sweep through a part of the band. The units are those of SweptBand.
struct Boxcar {
    /// Of its centre, at the highest channel of the whole band.
    double time = 0;
    double width = 0;
    double dm = 0;
    Range band;
    double snr = 0;
};

/// A boxcar above the threshold that is stronger than its neighbours in time, width and DM.
struct Peak : Boxcar {
    Count beam = 0;
    /// Its tier, among those that are measured together, and its trial there.
    Count tier = 0;
    Count trial = 0;
    /// Its series may hold a pulse this many samples early or late, since delays are rounded to rows.
    double slack = 0;
    /// Where its S/N is above a local level: how many samples before and after it that level is from. Otherwise 0.
    double level_distance = 0;
};

}  // namespace skymill
