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
struct BoxcarPeak : Boxcar {
    Count beam = 0;
    /// Its tier, among those that are measured together, and its trial there.
    Count tier = 0;
    Count trial = 0;
    /// Its series may hold a pulse this many samples early or late, since delays are rounded to rows.
    double slack = 0;
    /// Its S/N is above the level of about this many samples around it.
    double level_span = 0;
};

}  // namespace skymill
