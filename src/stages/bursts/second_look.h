#pragma once

#include "stages/bursts/pulse_fit.h"
#include "stages/bursts/tier.h"

namespace skymill {

/// A trial is looked at again wherever glaring pulses put this S/N into its boxcars.
inline constexpr double least_plateau = 2.5;

/// Whether a pulse is bright enough to hide another that its sweep crosses.
bool is_glaring(const SweptBand& band, const PulseFit& pulse);

/// Where a second look goes.
enum class Look : std::uint8_t {
    /// At the pulses' own DMs, for more of their kind that the device has yet to search.
    ahead,
    /// Wherever the pulses disturb a trial.
    around,
};

/// What is searched on the host in one tier and one beam.
struct SecondLook {
    Look where = Look::around;
    const Tier& tier;
    /// The glaring pulses. There must be at least one.
    std::vector<const PulseFit*> pulses;
    /// The mean number of samples from one to the next.
    double spacing = 0;
    /// The samples that may be searched. None is negative.
    Range times;
    /// Whether the recording goes on after them. Sweeps that reach past their end are then left out.
    bool more_to_come = true;
    /// Cuts a waterfall, whose pixels are the tier's rows, times a power of two. It is in units of its noise, and the
    /// known pulses are taken out. This is called on several threads at once.
    std::function<Waterfall(const WaterfallPlace&)> cut;
    /// The most pixels that a waterfall may have, and about how many additions the search may take.
    Count most_pixels = 0;
    double most_additions = 0;
};

/// The `tier` of each peak is the index of its look. Its beam is not set.
std::vector<BoxcarPeak> peaks_in(const SweptBand& band, const std::vector<SecondLook>& looks);

}  // namespace skymill
