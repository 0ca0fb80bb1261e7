#include <doctest/doctest.h>

#include "stages/voltages/signals.h"
#include "support/program.h"

namespace skymill::test {
namespace {

/// Real samples go through twice the points, so that both kinds have 64 fine channels to a coarse one.
Results spectrum_of(const Samples& samples, std::vector<std::string> sets = {}) {
    sets.insert(sets.end(), {samples.info.samples.complex ? "length=64" : "length=128", "integrate=2"});
    return run_pipeline("spectrometer", samples, {.sets = sets});
}

double loudest_frequency(const Output& out) {
    const Axis& channel = out.info.axis("channel");
    return channel.at(peak_of(out.values, {0, channel.length}));
}

TEST_CASE("a tone is found at its sky frequency, real or complex, upright or reversed") {
    for (const Count coarse : {1, 3}) {
        for (const bool complex : {false, true}) {
            for (const bool reversed : {false, true}) {
                INFO(coarse, " channels, complex ", complex, ", reversed ", reversed);
                Samples samples = voltages(256, 1, 1, coarse, complex, reversed);
                const double width = samples.info.observation.channel_width;
                const double centre = samples.info.axes[channel_axis].at(coarse - 1);
                const double sky = centre + std::abs(width) * 11 / 64;
                // The mixer's oscillator is at the centre of a complex band, and at the first edge of a real one.
                const double oscillator = complex ? centre : centre - width / 2;
                add_tone(samples, {0, 0, coarse - 1}, reversed ? oscillator - sky : sky - oscillator);

                const Results results = spectrum_of(samples);
                const Output& out = results["spectrum"];
                CHECK(std::abs(loudest_frequency(out) - sky) < 1e-9);
                CHECK(out.shape() ==
                      std::vector<Count>{complex ? 2 : 1, 1, 1, coarse == 1 && !complex ? 65 : 64 * coarse});
                CHECK(out.info.axis("channel").values.empty());
                CHECK(out.info.axis("channel").step == doctest::Approx(width / 64));
                CHECK(out.info.observation.channel_width == doctest::Approx(width / 64));
                CHECK(out.info.observation.polarisations == Polarisations::total_first);
                CHECK(results.warnings.empty());
            }
        }
    }
}

TEST_CASE("upright channels stored from the top down make one falling axis") {
    Samples samples = voltages(128, 1, 1, 3, true, true);
    add_tone(samples, {0, 0, 1}, 0.25);
    const Output out = spectrum_of(samples, {"spectrum.sideband=upper"})["spectrum"];
    CHECK(std::abs(loudest_frequency(out) - 1399.25) < 1e-9);
    CHECK(out.info.axis("channel").values.empty());
    CHECK(out.info.axis("channel").step == doctest::Approx(-1.0 / 64));
}

TEST_CASE("kept bins, gaps in the band and oversampled channels keep true frequencies") {
    Samples samples = voltages(128, 1, 1, 2, true);
    add_tone(samples, {0, 0, 1}, -0.125);
    std::vector<std::string> sets;
    double sky = 1400.875;
    Count channels = 128;
    bool even = false;
    SUBCASE("kept bins") {
        sets = {"bins={from: -250 kHz, to: 0 Hz}"};
        channels = 32;
    }
    SUBCASE("a gap") {
        samples.info.axes[channel_axis].values = {1400, 1410};
        sky = 1409.875;
    }
    SUBCASE("oversampled by 4/3") {
        samples.info.axes[channel_axis].step = samples.info.observation.channel_width = 0.75;
        sky = 1400.625;
        channels = 96;
        even = true;
    }
    SUBCASE("a rounded sampling time") {
        samples.info.axes[time_axis].step = 1.00003e-6;
        even = true;
    }
    const Output out = spectrum_of(samples, sets)["spectrum"];
    CHECK(std::abs(loudest_frequency(out) - sky) < 1e-9);
    CHECK(out.info.axis("channel").length == channels);
    CHECK(out.info.axis("channel").values.empty() == even);
}

TEST_CASE("without a sky frequency, real samples start at 0 and complex ones lie about it") {
    for (const bool complex : {false, true}) {
        Samples samples = voltages(256, 1, 1, 1, complex);
        samples.info.axes[channel_axis] = {"channel"};
        add_tone(samples, {}, complex ? -0.125 : 0.125);
        const Results results = spectrum_of(samples);
        CHECK(loudest_frequency(results["spectrum"]) == doctest::Approx(complex ? -0.125 : 0.125));
        CHECK(results.warnings.size() == (complex ? 1 : 0));
    }
}

TEST_CASE("fine channels can be split again, unless their windows overlapped") {
    const auto twice = [](const std::string& step) {
        Samples samples = voltages(64 * 70, 1, 1, 1, true, true);
        add_tone(samples, {}, 7.0 / 64 + 5.0 / 4096);
        return run_pipeline(chain("{id: a, use: fft, length: 64, step: " + step + R"(}, {id: b, use: fine_channels},
            {use: fft, length: 64}, {use: power}, {id: out, use: fine_channels})"),
                            samples)["out"];
    };
    CHECK(std::abs(loudest_frequency(twice("64")) - (1400 - 7.0 / 64 - 5.0 / 4096)) < 1e-9);
    CHECK_CONTAINS(error_of([&] { twice("48"); }), "do not abut");
}

TEST_CASE("the spectrometer refuses a recording of detected power") {
    Samples samples(256, 1, 1, 4);
    samples.info.observation.polarisations = Polarisations::total_first;
    CHECK_CONTAINS(error_of([&] { spectrum_of(samples); }), "holds detected power");
    Samples products(256, 1, 4, 4);
    products.info.observation.polarisations = Polarisations::unknown;
    CHECK_CONTAINS(error_of([&] { spectrum_of(products); }), "holds detected power");
    CHECK_CONTAINS(error_of([&] { run_pipeline(chain("{id: out, use: fine_channels}"), samples); }), "needs spectra");
}

}  // namespace
}  // namespace skymill::test
