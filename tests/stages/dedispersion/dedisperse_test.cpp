#include <doctest/doctest.h>

#include <cmath>

#include "stages/dedispersion/dm_grid.h"
#include "support/program.h"
#include "support/sky.h"

namespace skymill::test {
namespace {

constexpr const char* dedispersing = "stages: [{id: out, use: dedisperse}]";

/// What direct summation must give for `part`.
std::vector<double> summed_on_host(Samples samples, const Output& part, Count factor) {
    const std::vector<Count> shape = part.shape();
    const Count channels = samples.info.axes[channel_axis].length;
    samples.info.axes[time_axis].step *= static_cast<double>(factor);
    std::vector<double> sums(part.values.size());
    for (Count line = 0; line < shape[1] * shape[3]; ++line) {
        for (Count channel = 0; channel < channels; ++channel) {
            const Count delay = delay_of(samples, part.info.axis("dm").at(line % shape[3]), channel);
            const Count rows = std::min(shape[0], samples.info.rows() / factor - delay);
            for (Count time = 0; time < rows * factor; ++time) {
                const float value = samples.at(time + delay * factor, line / shape[3], 0, channel);
                if (std::isfinite(value)) sums[time / factor * shape[1] * shape[3] + line] += value;
            }
        }
    }
    for (double& sum : sums) sum /= std::sqrt(static_cast<double>(channels * factor));
    return sums;
}

}  // namespace

TEST_CASE("the grid of trials is that of Heimdall") {
    StreamInfo info{.axes = {{"time", 5120, "s", 0, 1266.46875e-6}, {"channel", 336, "MHz", 1465, -1}}};
    const DispersedBand band(info, 4150);
    const GridRule rule{.tolerance = 1.25, .resolution = 0};
    std::vector<double> dms{0};
    while (dms.size() <= 40) dms.push_back(rule.next_trial(band, dms.back()));
    CHECK(dms[1] == doctest::Approx(2.97719).epsilon(1e-5));
    CHECK(dms[40] == doctest::Approx(121.196).epsilon(1e-5));
}

TEST_CASE("smearing counts from the DM of coherent dedispersion") {
    StreamInfo info{.axes = {{"time", 5120, "s", 0, 128e-6}, {"channel", 32, "MHz", 900, -4}}};
    const DispersedBand plain(info, 4150);
    info.observation.coherent_dm = 250;
    const DispersedBand band(info, 4150);
    const GridRule rule;
    CHECK(band.smearing(250) == 0);
    CHECK(band.smearing(200) == doctest::Approx(plain.smearing(50)));
    CHECK(rule.downsampling(plain, 250) == 32);
    for (const double dm : {0, 100, 250}) CHECK(rule.downsampling(band, dm) == 1);
    CHECK(rule.downsampling(band, 500) == 32);
    CHECK(rule.next_trial(band, 250) == doctest::Approx(250 + rule.next_trial(plain, 0)));
    CHECK(rule.next_trial(band, 300) == doctest::Approx(250 + rule.next_trial(plain, 50)));
    double dm = 0;
    while (dm < 250) dm = rule.next_trial(band, dm);
    CHECK(dm - 250 < 1.1 * rule.next_trial(plain, 0));
}

TEST_CASE("direct summation agrees with the host, for any band, edge and block") {
    Samples samples = sky(1501, 37, 2);
    samples.at(700, 1, 0, 5) = NAN;
    SUBCASE("falling") {}
    SUBCASE("rising") {
        samples = mirrored(samples);
    }
    SUBCASE("with a gap") {
        Axis& band = samples.info.axes[channel_axis];
        band.values = band.coordinates();
        for (Count channel = 20; channel < 37; ++channel) band.values[channel] -= 60;
    }
    for (const std::string edge : {"trim", "pad"}) {
        const Results results = run_pipeline(
            dedispersing, samples,
            {.block = edge == "pad" ? 211 : 0,
             .sets = {"out.method=direct", "out.dms=[300, 0, 1, 2, 3, 4, 5, 6, 7, 8, 50.5]", "out.edge=" + edge}});
        REQUIRE(results.streams.size() == 2);
        const Output& fine = results["out/x1"];
        CHECK(fine.shape()[3] == 10);
        const Count sweep = std::max(delay_of(samples, 50.5, 0), delay_of(samples, 50.5, 36));
        CHECK(fine.shape()[0] == (edge == "pad" ? 1501 : 1501 - sweep));
        CHECK(relative_rms(fine.values, summed_on_host(samples, fine, 1)) < 1e-6);
        CHECK(relative_rms(results["out/x2"].values, summed_on_host(samples, results["out/x2"], 2)) < 1e-6);
    }
}

TEST_CASE("sub-bands put every channel within two samples of its delay, at any block size") {
    // Each channel holds one spike. Their weights differ, so a channel lost or taken twice changes the sum.
    Samples samples = sky(1400, 251);
    std::ranges::fill(samples.values, 0.0F);
    const std::vector<std::string> sets{"out.dm_max=150", "out.method=subband"};
    const Axis trials = run_pipeline(dedispersing, samples, {.sets = sets})["out/x1"].info.axis("dm");
    const std::vector<Count> chosen{0, 1, trials.length / 2, trials.length - 1};
    double total = 0;
    for (Count channel = 0; channel < 251; ++channel) {
        const float weight = 1 + static_cast<float>(channel) / 251;
        total += weight / std::sqrt(251.0);
        for (Count i = 0; i < 4; ++i) {
            samples.at(200 + 300 * i + delay_of(samples, trials.at(chosen[i]), channel), 0, 0, channel) = weight;
        }
    }
    const Results results = run_pipeline(dedispersing, samples, {.sets = sets});
    const Output& out = results["out/x1"];
    CHECK(to_text(out.info.attributes.at("method")) == "subband");
    for (Count i = 0; i < 4; ++i) {
        double near = 0;
        for (Count lag = -2; lag <= 2; ++lag) near += out.at({200 + 300 * i + lag, 0, 0, chosen[i]});
        CHECK(near == doctest::Approx(total).epsilon(1e-5));
        CHECK(out.at({200 + 300 * i, 0, 0, chosen[i]}) > 0.4 * total);
    }
    CHECK(run_pipeline(dedispersing, samples, {.block = 97, .sets = sets})["out/x1"].values == out.values);
}

TEST_CASE("a dedispersed series passes through") {
    Samples samples = sky(300, 1);
    samples.info.observation.dedispersed_at = 26.8;
    const Results results = run_pipeline(dedispersing, samples);
    CHECK(results["out/x1"].info.axis("dm").coordinates() == std::vector{26.8});
    CHECK(std::ranges::equal(results["out/x1"].values, samples.values));
}

TEST_CASE("a dedispersion that cannot work does what it can, or gives the remedy") {
    Samples samples = sky(400, 16);
    CHECK_CONTAINS(all_warnings(run_pipeline(dedispersing, samples)), "to 1000 are left out");
    CHECK_CONTAINS(error_of([&] { run_pipeline(dedispersing, samples, {.sets = {"out.dm_min=900"}}); }),
                   "--set out.dm_min=0");
    CHECK_CONTAINS(error_of([&] { run_pipeline(dedispersing, samples, {.sets = {"out.dm_min=2000"}}); }),
                   "above dm_max");
    samples.info.axes[channel_axis].unit = "";
    CHECK_CONTAINS(error_of([&] { run_pipeline(dedispersing, samples); }), "input.fch1");
}

}  // namespace skymill::test
