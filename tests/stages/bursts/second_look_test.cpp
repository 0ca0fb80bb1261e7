#include "stages/bursts/second_look.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

namespace skymill::test {
namespace {

/// A bright pulse at DM 0, and one trial that is looked at beside it. A unit of DM sweeps one sample across the band.
struct GlareScene {
    static constexpr Count channels = 1024;
    static constexpr Count sub_bands = 32;
    static constexpr double trial_dm = 800;

    SweptBand band;
    PulseFit pulse{{.time = 5000, .width = 8, .band = {0, sub_bands}}};
    double spacing = 10'000;
    Range times{0, 10'000};
    bool more_to_come = true;

    explicit GlareScene(double snr) {
        constexpr Count each = channels / sub_bands;
        for (int i = 0; i < channels; ++i) {
            band.channels.push_back(i);
            band.delays.push_back(i / (channels - 1.0));
        }
        for (Count i = 0; i < sub_bands; ++i) {
            const double first = band.delays[i * each];
            const double spread = band.delays[each - 1];
            band.sub_bands.push_back({{i * each, each}, first + spread / 2, spread});
        }
        pulse.snr = snr;
        pulse.model = {.first = 4996, .last = 5004, .reach = band.whole()};
        pulse.model.weights.assign(sub_bands, each);
        pulse.model.fluences.assign(sub_bands, static_cast<float>(snr * std::sqrt(8.0 * channels) / sub_bands));
    }

    /// Whether a burst at the trial's DM is found, in waterfalls that hold nothing else.
    bool finds_burst_at(double time) const {
        const auto cut = [&](const WaterfallPlace& place) {
            Waterfall waterfall{place, 1, sub_bands, std::vector<float>(2 * sub_bands * place.pixels)};
            for (Count i = 0; i < sub_bands; ++i) {
                std::ranges::fill(waterfall.weights(i), static_cast<float>(place.pixel));
                const Count start = std::llround(time + (trial_dm - place.dm) * band.sub_bands[i].delay) - place.start;
                const Range lit = overlap({start - 4, 8}, {0, place.pixels * place.pixel});
                for (Count sample = lit.first; sample < lit.end(); ++sample) ++waterfall.sums(i)[sample / place.pixel];
            }
            return waterfall;
        };
        const Tier tier{.trials = {{.dm = trial_dm, .band = band.whole(), .threshold = 7}}, .most_width = 64};
        const SecondLook look{Look::around, tier, {&pulse}, spacing, times, more_to_come, cut, 700, 1e9};
        return std::ranges::any_of(peaks_in(band, {look}),
                                   [&](const BoxcarPeak& peak) { return std::abs(peak.time - time) < 4; });
    }
};

}  // namespace

TEST_CASE("the second look leaves a sweep that has not all come, unless the recording ends there") {
    GlareScene scene(500);
    scene.times = {0, 5300};
    CHECK(scene.finds_burst_at(4400));
    CHECK_FALSE(scene.finds_burst_at(4800));
    scene.more_to_come = false;
    CHECK(scene.finds_burst_at(4800));
}

TEST_CASE("the second look goes beyond a plateau only if that is high, and fills much of the noise's window") {
    // The plateau lasts from 4200 to 5000, and has a hundredth of the pulse's S/N.
    CHECK(GlareScene(500).finds_burst_at(4600));
    for (const double time : {3400.0, 5800.0}) {
        CHECK_FALSE(GlareScene(500).finds_burst_at(time));
        CHECK(GlareScene(2000).finds_burst_at(time));
    }
    CHECK_FALSE(GlareScene(2000).finds_burst_at(6500));
}

TEST_CASE("the second look covers a plateau that is low on the whole, but high in places") {
    GlareScene scene(150);
    CHECK_FALSE(scene.finds_burst_at(4600));
    for (Count i = 0; i < GlareScene::sub_bands; ++i) scene.pulse.model.fluences[i] *= i % 4 == 0 ? 4 : 0;
    CHECK(scene.finds_burst_at(4600));
}

TEST_CASE("the second look covers the plateau that a patchy pulse leaves outside its brightest patch") {
    GlareScene scene(500);
    scene.pulse.band = {0, 2};
    scene.pulse.snr = 2000;
    scene.pulse.model.reach = scene.pulse.band;
    CHECK_FALSE(scene.finds_burst_at(4400));
    scene.pulse.model.reach = scene.band.whole();
    CHECK(scene.finds_burst_at(4400));
}

}  // namespace skymill::test
