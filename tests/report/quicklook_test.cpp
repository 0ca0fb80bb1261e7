#include <numbers>

#include "made_result.h"
#include "support/files.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

double brightest_channel(const Output& bandpass) {
    return bandpass.info.axis("channel").at(place_of_greatest(bandpass.values));
}

}  // namespace

TEST_CASE("quicklook averages power down to its waterfall, and keeps every channel in its bandpass") {
    Samples samples(40, 1, 1, 12);
    samples.at(25, 0, 0, 7) = 120;
    const Results small = run_pipeline("quicklook", samples, {.sets = {"times=4", "channels=4"}});
    CHECK(small["waterfall"].shape() == std::vector<Count>{4, 1, 1, 4});
    CHECK(small["waterfall"].at({2, 0, 0, 2}) == doctest::Approx(4));
    CHECK(small["bandpass"].at({0, 0, 7}) == doctest::Approx(3));
    CHECK(run_pipeline("quicklook", Samples(1, 1, 1, 12))["waterfall"].shape() == std::vector<Count>{1, 1, 1, 12});
}

TEST_CASE("quicklook finds a tone in voltages at its sky frequency") {
    for (const bool complex : {true, false}) {
        Samples samples(2048, 1, 1, 1, complex);
        samples.info.axes[time_axis].step = 1e-6;
        samples.info.observation.polarisations = Polarisations::voltages;
        samples.info.observation.channel_width = complex ? 1 : 0.5;
        for (Count time = 0; time < 2048; ++time) {
            const double phase = 2 * std::numbers::pi * 0.125 * static_cast<double>(time);
            samples.at(time, 0, 0, 0) = static_cast<float>(std::cos(phase));
            if (complex) samples.values[2 * time + 1] = static_cast<float>(std::sin(phase));
        }
        const Results results = run_pipeline("quicklook", samples);
        CHECK(results["waterfall"].shape() == std::vector<Count>{32, 1, 1, complex ? 64 : 33});
        // A real band runs from 0 to 0.5 MHz, with the channel's centre in its middle.
        CHECK(brightest_channel(results["bandpass"]) == doctest::Approx(complex ? 1500.125 : 1499.875).epsilon(1e-9));
    }
}

TEST_CASE("quicklook squares voltages that are too few to transform") {
    Samples samples(5, 1, 1, 3, true);
    samples.at(4, 0, 0, 1) = -5;
    CHECK(run_pipeline("quicklook", samples)["bandpass"].values == std::vector<double>{0, 5, 0});
}

TEST_CASE("the report of a real LOFAR beam shows its interference" * doctest::skip(no_recordings())) {
    const TemporaryFolder folder;
    const std::string name = "L63876_SAP000_B000_S0_P000_bf";
    REQUIRE(run_skymill({"run", "quicklook", recording("lofar_bf/" + name + ".h5"), "-o", folder.path()}).status == 0);
    const std::string result = folder / (name + ".quicklook.h5");
    const auto figures = figures_of(result);
    const double interference = ResultReader(result).stream_info("bandpass").axis("channel").at(3575);
    const plot::Panel& bandpass = titled(figures, "Bandpass").panels.at(0);
    CHECK((bandpass.y.logarithmic && std::abs(summit(bandpass.lines.at(0).curve) - interference) < 0.12));
    const plot::Panel& waterfall = titled(figures, "Waterfall").panels.at(0);
    CHECK(std::abs(summit(grid_of(waterfall).row_means()) - interference) < 0.3);
    CHECK(waterfall.colour_bar.value_or(plot::Scale{}).range.high < 1e11);
}

}  // namespace skymill::test
