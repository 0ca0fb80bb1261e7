#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "astro/constants.h"
#include "astro/dispersion.h"
#include "core/count.h"

namespace skymill {

/// A recording of Gaussian noise with known signals in it. Times are in seconds and frequencies in MHz.
///
/// An `snr` is what a filter matched to the signal's every sample gives, with the baseline known and before the samples
/// are rounded to `bits`. A `time` is that of a pulse's centre at the highest channel; sample i spans i to i + 1 times
/// `tsamp`. Each sample holds the mean of the signal over that span.
struct Simulation {
    /// In s MHz² cm³/pc.
    static constexpr double dispersion_constant = default_dispersion_constant;
    static constexpr Count every_beam = -1;

    /// `width` is the whole length of a boxcar, and the full width at half maximum of a Gaussian.
    enum class Shape { boxcar, gaussian };

    struct Pulsar {
        double period = 1;  ///< At the middle of the recording.
        double dm = 0;
        double snr = 20;   ///< Of all its pulses in the recording together.
        double width = 0;  ///< 0 stands for a twentieth of the period.
        Count beam = 0;
        double acceleration = 0;  ///< In m/s², positive away from us: the period grows.
        double phase = 0.5;       ///< The first pulse comes this many turns after time 0.
        Shape shape = Shape::gaussian;
    };

    struct Burst {
        double time = 0;
        double dm = 0;
        double snr = 20;   ///< Of the whole sweep, even if the recording ends within it.
        double width = 0;  ///< 0 stands for four samples.
        Count beam = 0;
        Shape shape = Shape::boxcar;
    };

    /// Interference in a few channels, which raises their mean and their noise.
    struct Narrowband {
        Count channel = 0;
        Count channels = 1;
        double level = 5;  ///< The standard deviation that it adds, and its mean, in units of the noise.
        double start = 0;
        double duration = 0;  ///< 0 stands for the rest of the recording.
        Count beam = every_beam;
    };

    /// Undispersed boxcar impulses in every channel.
    struct Broadband {
        double time = 0;
        double period = 0;  ///< Where above 0, the impulse repeats from `time` on.
        double snr = 20;    ///< Of each impulse, in each beam.
        double width = 0;   ///< 0 stands for one sample.
        Count beam = every_beam;
    };

    Count samples = 16384;
    Count channels = 64;
    Count beams = 1;
    double tsamp = 1e-3;
    double fch1 = 1500;
    double foff = -4;
    double tstart = 60000;  ///< MJD
    Count bits = 32;        ///< 32 is float; 1, 2, 4, 8 and 16 are unsigned, rounded and clipped.
    Count seed = 1;
    /// The mean and standard deviation of the samples; by default they suit `bits`. With a `noise` of 0, signals have
    /// the size that they would have in the default noise.
    std::optional<double> mean;
    std::optional<double> noise;
    /// Red noise, common to a beam's channels: below this frequency in Hz it outweighs the white noise of the summed
    /// band, with power rising as 1/f² over two decades.
    double red_noise = 0;
    /// Widens each pulse by the dispersion within one channel, added in quadrature.
    bool smearing = false;
    std::string source_name = "simulated";
    double right_ascension_hours = 0;
    double declination_degrees = 0;

    std::vector<Pulsar> pulsars;
    std::vector<Burst> bursts;
    std::vector<Narrowband> narrowband;
    std::vector<Broadband> broadband;

    double duration() const { return static_cast<double>(samples) * tsamp; }
    double frequency(Count channel) const { return fch1 + foff * static_cast<double>(channel); }
};

/// `simulation` with every default worked out. Throws UsageError for values that cannot be simulated.
Simulation resolved(Simulation simulation);

/// Writes filterbank HDF5 or SIGPROC, as `path` ends in .h5 or .fil. The same seed gives the same file, on any number
/// of cores.
void simulate(const std::string& path, const Simulation& simulation, const std::stop_token& stop = {});

}  // namespace skymill
