#include <doctest/doctest.h>

#include "stages/voltages/signals.h"
#include "support/dft.h"
#include "support/program.h"

namespace skymill::test {
namespace {

std::string beamformer(const std::vector<Complexes>& weights) {
    std::string text = "{id: out, use: beamform, weights: [";
    for (const Complexes& row : weights) {
        text += "[";
        for (const auto weight : row) text += fmt::format("{:e}{:+e}j,", weight.real(), weight.imag());
        text += "],";
    }
    return text + "]}";
}

std::vector<Complexes> turning_weights(Count beams, Count columns) {
    std::vector<Complexes> weights(beams);
    for (Count i = 0; i < beams * columns; ++i)
        weights[i / columns].push_back(std::polar(1.5, static_cast<double>(i * i)));
    return weights;
}

std::vector<double> twin_beams(Samples& samples, const std::vector<Complexes>& weights) {
    const Count antennas = samples.info.axes[beam_axis].length;
    const Count channels = samples.info.axes[channel_axis].length;
    const Count each = std::ssize(weights[0]) / antennas;
    Complexes beams;
    for (Count time = 0; time < samples.info.rows(); ++time) {
        for (const Complexes& row : weights) {
            for (Count i = 0; i < samples.info.row_size() / antennas; ++i) {
                auto& sum = beams.emplace_back();
                for (Count antenna = 0; antenna < antennas; ++antenna) {
                    const auto value = sample_at(samples, time, {antenna, i / channels, i % channels});
                    if (std::isfinite(std::abs(value))) sum += row[antenna * each + i % each] * value;
                }
            }
        }
    }
    return parts_of(beams);
}

TEST_CASE("beamform agrees with its twin for weights by antenna, channel and polarisation") {
    for (const Count antennas : {1, 7, 33}) {
        for (const Count each : {1, 5, 10}) {
            CAPTURE(antennas);
            CAPTURE(each);
            Samples samples = voltages(19, antennas, 2, 5, true).noise(1);
            if (antennas > 1) samples.at(4, 2, 1, 3) = NAN;
            const auto weights = turning_weights(3, antennas * each);
            for (const Count block : {0, 4}) {
                const Output out = run_pipeline(chain(beamformer(weights)), samples, {.block = block})["out"];
                CHECK(out.shape() == std::vector<Count>{19, 3, 2, 5});
                CHECK(relative_rms(out.values, twin_beams(samples, weights)) < 2e-6);
            }
        }
    }
}

TEST_CASE("a plane wave adds up in the beam that points at it, and cancels in the other") {
    Samples samples = voltages(256, 4, 1, 1, false);
    const Complexes phases{1, {0, 1}, -1, {0, -1}};
    for (Count antenna = 0; antenna < 4; ++antenna) add_tone(samples, {antenna}, 9.0 / 128, phases[antenna]);
    const Output out = run_pipeline(chain(R"({use: fft, length: 128},
        {use: beamform, weights: {source: [1, -j, -1, 0 + 1i], zenith: [1, 1, 1, (1+0j)]}}, {id: out, use: power})"),
                                    samples)["out"];
    CHECK(out.info.axis("beam").labels == std::vector<std::string>{"source", "zenith"});
    CHECK(out.at({1, 0, 0, 0, 9}) == doctest::Approx(256 * 256));
    CHECK(out.at({1, 1, 0, 0, 9}) < 1e-6);
}

TEST_CASE("beamforming before or after a transform is the same, with weights by channel") {
    const Samples samples = voltages(128, 3, 1, 2, true).noise(2);
    const std::string stage = beamformer(turning_weights(2, 6));
    const std::string early = "{id: beams" + stage.substr(stage.find(','));
    CHECK(relative_rms(run_pipeline(chain("{use: fft, length: 64}, " + stage), samples)["out"].values,
                       run_pipeline(chain(early + ", {id: out, use: fft, length: 64}"), samples)["out"].values) < 1e-6);
}

TEST_CASE("a beam is missing only where all its antennas are") {
    Samples samples = voltages(1, 3, 1, 1, true);
    samples.values = {NAN, 0, 1, INFINITY, 2, 3};
    const Output out =
        run_pipeline(chain("{id: out, use: beamform, weights: [[1j, 1, 0], [1, 1, 1j]]}"), samples)["out"];
    CHECK(relative_rms(out.values, {NAN, NAN, -3, 2}) == 0);
}

TEST_CASE("weights that do not fit the input are refused") {
    const auto error = [](const std::string& weights, bool complex) {
        return error_of([&] {
            run_pipeline(chain("{id: out, use: beamform, weights: " + weights + "}"), voltages(4, 2, 2, 3, complex));
        });
    };
    CHECK_CONTAINS(error("[1, 1, 1]", true), "needs 2 (beam), 6 (beam x channel) or 12");
    CHECK_CONTAINS(error("[1, 1j]", false), "put fft or pfb before it");
    CHECK_CONTAINS(error("[1, 1+2k]", true), "'1+2k' is not a weight");
}

}  // namespace
}  // namespace skymill::test
