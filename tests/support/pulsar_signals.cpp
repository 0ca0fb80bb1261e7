#include "support/pulsar_signals.h"

#include <cmath>
#include <numbers>

namespace skymill::test {

void add_pulses(Samples& samples, Count beam, double period, double duty, double snr) {
    const Axis& time = samples.info.axes[0];
    const auto height = static_cast<float>(snr / std::sqrt(duty * static_cast<double>(time.length)));
    for (Count i = 0; i < time.length; ++i) {
        if (std::fmod(time.at(i) / period + 0.3, 1) < duty) samples.at(i, beam, 0, 0) += height;
    }
}

void add_tone(Samples& samples, Count beam, double cycles, double amplitude) {
    const Count length = samples.info.rows();
    for (Count i = 0; i < length; ++i) {
        const double turns = cycles * static_cast<double>(i) / static_cast<double>(length);
        samples.at(i, beam, 0, 0) += static_cast<float>(amplitude * std::sin(2 * std::numbers::pi * turns));
    }
}

void add_red_noise(Samples& samples, unsigned seed, float step) {
    const Count beams = samples.info.axes[1].length;
    Samples steps(samples.info.rows(), beams, 1, 1);
    steps.noise(seed, 0, step);
    for (Count beam = 0; beam < beams; ++beam) {
        float level = 0;
        for (Count i = 0; i < samples.info.rows(); ++i) samples.at(i, beam, 0, 0) += level += steps.at(i, beam, 0, 0);
    }
}

}  // namespace skymill::test
