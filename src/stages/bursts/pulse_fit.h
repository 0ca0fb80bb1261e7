#pragma once

#include <functional>
#include <optional>

#include "stages/bursts/pulse_model.h"

namespace skymill {

/// A pulse as it is measured in its waterfall.
struct PulseFit : Boxcar {
    /// NaN where the band has no sweep.
    double dm_error = NAN;
    double snr_dm0 = NAN;
    /// By how much the pulse lowers chi-squared in the sub-bands that tell its DM, and how much more that is than at DM
    /// 0.
    double chi_squared = NAN;
    double dispersion_gain = NAN;
    /// Its S/N without its few brightest sub-bands.
    double snr_of_rest = NAN;
    /// Where too few boxcars fit around it to show their noise, the least that its S/N may be.
    double least_snr = HUGE_VAL;
    /// Whether its band is narrower than that of the channels that are there.
    bool partial = false;
    /// Whether the noise around it is well above white noise.
    bool drifting = false;
    PulseModel model;

    /// Its S/N, less what the freedom to choose a part of the band is worth.
    double significance() const;
};

/// Takes the pulses that are already known out of a waterfall, in which a boxcar is looked for.
using HideKnown = std::function<void(Waterfall&, const Boxcar&)>;

/// Where a pulse is measured.
struct PulseSurroundings {
    /// A waterfall around a boxcar, with pixels that resolve it, and whether its noise is known, as in Resolution.
    struct Cut {
        Waterfall waterfall;
        bool normalized = false;
    };
    std::function<Cut(const Boxcar&)> cut;
    HideKnown hide_known;
    /// A pulse that turns out narrower than this is left to a finer tier.
    double narrowest = 0;
    double widest = 0;
    double highest_dm = 0;
    double threshold = 0;
};

/// The pulse that is nearest to `peak`; nothing if none passes the threshold.
std::optional<PulseFit> fit_pulse(const SweptBand& band, const PulseSurroundings& surroundings, const Boxcar& peak);

}  // namespace skymill
