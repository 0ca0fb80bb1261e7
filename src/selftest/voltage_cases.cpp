#include <cmath>
#include <numbers>

#include "selftest/trial.h"

namespace skymill {
namespace {

void check_pfb(Trial& trial) {
    using std::numbers::pi;
    constexpr Count length = 60;
    constexpr Count span = 4 * length;
    const Noise noise(plain_recording(span + 2 * length, 1, 1, 1, true));
    trial.run("stages: [{use: pfb, length: 60, taps: 4, taper: hamming}]\noutputs: [pfb]", noise);
    Numbers expected;
    for (Count first = 0; first <= 2 * length; first += length) {
        Spectrum folded(length);
        for (Count i = 0; i < span; ++i) {
            const double phase = pi * (static_cast<double>(i) / length - 2);
            const double taper = 0.54 - 0.46 * std::cos(2 * pi * static_cast<double>(i) / span);
            folded[i % length] += noise.sample(first + i, 0) * taper * (phase == 0 ? 1 : std::sin(phase) / phase);
        }
        const Spectrum bins = host_transform(folded);
        for (Count bin = 0; bin < length; ++bin) append_parts(expected, bins[(bin + length / 2) % length]);
    }
    trial.expect_stream("pfb", expected);
}

void check_stokes(Trial& trial) {
    Noise noise(plain_recording(301, 1, 2, 1, true));
    noise.info.observation.channel_width = 1;
    trial.run("stages: [{use: stokes, products: IQUV}]\noutputs: [stokes]", noise);
    Numbers expected;
    for (Count time = 0; time < noise.info.rows(); ++time) {
        const auto x = noise.sample(time, 0);
        const auto y = noise.sample(time, 1);
        expected.insert(expected.end(), {norm(x) + norm(y), norm(x) - norm(y)});
        append_parts(expected, 2.0 * conj(x) * y);
    }
    trial.expect_stream("stokes", expected);
}

void check_beamform(Trial& trial) {
    const Noise noise(plain_recording(45, 3, 1, 1, true));
    trial.run("stages: [{use: beamform, weights: [[1, 1, 1], [0.5, -1j, 2]]}]\noutputs: [beamform]", noise);
    Numbers expected;
    for (Count time = 0; time < noise.info.rows(); ++time) {
        const auto antenna = [&](Count beam) { return noise.sample(time, beam); };
        append_parts(expected, antenna(0) + antenna(1) + antenna(2));
        append_parts(expected, 0.5 * antenna(0) - std::complex(0.0, 1.0) * antenna(1) + 2.0 * antenna(2));
    }
    trial.expect_stream("beamform", expected);
}

void check_bands(Trial& trial) {
    Noise noise(plain_recording(45, 1, 1, 19), 5);
    noise.at(2, 3) = NAN;
    trial.run(
        "stages: [{use: bands, op: mean, ranges: {low: {from: 0, to: 7}, high: {from: 5, to: 19}}}]\noutputs: [bands]",
        noise);
    Numbers expected;
    for (Count time = 0; time < noise.info.rows(); ++time) {
        for (const Range band : {between(0, 7), between(5, 19)}) {
            double sum = 0;
            double present = 0;
            for (Count channel = band.first; channel < band.end(); ++channel) {
                if (std::isnan(noise.at(time, channel))) continue;
                sum += noise.at(time, channel);
                present += 1;
            }
            expected.push_back(sum / present);
        }
    }
    trial.expect_stream("bands", expected);
    trial.expect_launch("gemm");
}

}  // namespace

std::vector<SelftestCase> voltage_cases() {
    return {{"pfb", check_pfb}, {"stokes", check_stokes}, {"beamform", check_beamform}, {"bands", check_bands}};
}

}  // namespace skymill
