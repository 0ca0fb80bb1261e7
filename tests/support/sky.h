#pragma once

#include "support/pipeline.h"

namespace skymill::test {

/// A boxcar pulse. `snr` is for unit noise in every channel.
struct Pulse {
    Count start = 0;  ///< Its first sample at the highest channel.
    double dm = 0;
    Count width = 4;
    double snr = 20;
    Count beam = 0;
    /// The channels that it is in; all if empty.
    Range channels;
};

/// Unit noise about a level of 50, 1 ms apart, in channels that fall from 1500 MHz over 256 MHz.
Samples sky(Count times, Count channels = 64, Count beams = 1, unsigned seed = 1);

void inject(Samples& samples, const Pulse& pulse, double dispersion_constant = 1 / 2.41e-4);

/// What an ideal filter gives for a pulse in a `sky`, with the luck of its noise.
double ideal_snr(Samples& samples, const Pulse& pulse);

/// The channel's rounded delay in samples, worked out apart from the code under test.
Count delay_of(const Samples& samples, double dm, Count channel, double dispersion_constant = 1 / 2.41e-4);

/// The same recording with its channels in the opposite order.
Samples mirrored(Samples samples);

/// The rows of a table of bursts that have the pulse's beam, and about its time and DM.
std::vector<Count> rows_of(const Table& bursts, const Samples& samples, const Pulse& pulse);
/// The S/N of the one such row; 0 if there are none or several.
double snr_of(const Table& bursts, const Samples& samples, const Pulse& pulse);

/// Runs the shipped pipeline, to DM 1000 unless `sets` says otherwise.
Results search(const Samples& samples, std::vector<std::string> sets = {}, RunSettings settings = {});

/// The rows that are not marked as interference.
Table believed(Table bursts);
/// Injects the pulses, searches, and checks that each is one believed row with at least `share` of its S/N, and that no
/// other row is believed.
Results expect_just(Samples samples, const std::vector<Pulse>& pulses, double share,
                    std::vector<std::string> sets = {});

double attribute(const Table& table, const std::string& name);
std::string all_warnings(const Results& results);
/// For messages.
std::string listing(const Table& bursts);
/// The same rows, with an S/N and a DM within rounding.
bool same_bursts(const Table& a, const Table& b);

}  // namespace skymill::test
