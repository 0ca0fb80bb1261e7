#pragma once

#include "astro/dispersion.h"
#include "core/stream_info.h"

namespace skymill {

/// What dispersion depends on in a recording.
struct DispersedBand {
    std::vector<double> frequencies;  ///< MHz, in the stream's order.
    double channel_width = 0;         ///< MHz, positive.
    double tsamp = 0;
    double constant = default_dispersion_constant;
    double lowest = 0;
    double highest = 0;
    double coherent_dm = 0;  ///< The DM that is not smeared within a channel.

    /// Throws Error, with the remedy, if the stream lacks its frequencies or its sampling time.
    DispersedBand(const StreamInfo& info, double dispersion_constant);

    /// How many samples after the highest channel a pulse reaches `frequency`.
    double delay(double dm, double frequency) const {
        return dispersion_delay(dm, frequency, highest, constant) / tsamp;
    }
    double sweep(double dm) const { return delay(dm, lowest); }
    /// Over how many samples a pulse is smeared within a channel at the band's centre.
    double smearing(double dm) const;
};

/// How finely DM and time are sampled.
struct GridRule {
    /// The factor by which a pulse's effective width grows at one step from its DM.
    double tolerance = 1.1;
    double pulse_width = 40e-6;  ///< Seconds.
    /// Samples are summed only while the result is no longer than this share of the smearing in a channel, or
    /// where a sweep would not fit an ordinary card otherwise. At 0 they are never summed.
    double resolution = 0.5;
    Count least_downsampling = 1;

    /// It never falls as the DM rises, so it stays at its least up to the band's `coherent_dm`.
    Count downsampling(const DispersedBand& band, double dm) const;
    /// The trial after `dm`, for the sampling time that is left after downsampling.
    double next_trial(const DispersedBand& band, double dm) const;
};

}  // namespace skymill
