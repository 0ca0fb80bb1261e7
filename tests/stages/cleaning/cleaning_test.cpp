#include <doctest/doctest.h>

#include <cmath>

#include "support/program.h"
#include "support/sky.h"

namespace skymill::test {
namespace {

constexpr const char* normalizing = "stages: [{id: out, use: normalize}]";
constexpr const char* flagging =
    "stages: [{id: out, use: flag}]\noutputs: [out, {mask: out.mask}, {summary: out.summary}]";

struct Spread {
    double mean = 0;
    double deviation = 0;
    Count missing = 0;
};

Spread spread_of(const Output& output, Count channel, Range rows) {
    Spread spread;
    double squares = 0;
    for (Count time = rows.first; time < rows.end(); ++time) {
        const double value = output.at({time, 0, 0, channel});
        spread.missing += std::isnan(value) ? 1 : 0;
        spread.mean += std::isnan(value) ? 0 : value;
        squares += std::isnan(value) ? 0 : value * value;
    }
    const auto count = static_cast<double>(rows.count - spread.missing);
    spread.mean /= count;
    spread.deviation = std::sqrt(squares / count - spread.mean * spread.mean);
    return spread;
}

bool has_reason(const Output& mask, Count time, Count channel, const std::string& reason) {
    const Count row = time / std::get<Count>(mask.info.attributes.at("samples_per_row"));
    return (static_cast<Count>(mask.at({row, 0, 0, channel})) &
            std::get<Count>(mask.info.attributes.at("bit_" + reason))) != 0;
}

}  // namespace

TEST_CASE("intensity follows the header, and cross terms never enter") {
    Samples samples(40, 2, 4, 3);
    samples.noise(1, 10);
    const char* pipeline = "stages: [{id: out, use: intensity}]";
    for (const auto kind : {Polarisations::two_hands, Polarisations::total_first, Polarisations::unknown}) {
        samples.info.observation.polarisations = kind;
        const Results results = run_pipeline(pipeline, samples, {.block = 17});
        REQUIRE(results["out"].shape() == std::vector<Count>{40, 2, 1, 3});
        std::vector<double> expected;
        for (Count i = 0; i < 40 * 2 * 3; ++i) {
            const auto hand = [&](Count pol) { return samples.at(i / 6, i / 3 % 2, pol, i % 3); };
            expected.push_back(kind == Polarisations::two_hands ? hand(0) + hand(1) : hand(0));
        }
        CHECK(results["out"].values == expected);
        CHECK(contains(all_warnings(results), "does not say") == (kind == Polarisations::unknown));
    }
    samples.info.observation.polarisations = Polarisations::no_total;
    CHECK_CONTAINS(error_of([&] { run_pipeline(pipeline, samples); }), "not total intensity");
    CHECK_CONTAINS(error_of([&] { run_pipeline(pipeline, Samples(40, 1, 2, 3, true)); }), "voltages");
}

TEST_CASE("intensity leaves out cross terms after a selection of polarisations") {
    Samples samples = Samples(5, 1, 4, 1).noise(1);
    samples.info.observation.polarisations = Polarisations::two_hands;
    const auto total_of = [&](const std::string& pols) {
        return run_pipeline("stages: [{use: select, pol: " + pols + "}, {use: intensity}]", samples)["intensity"]
            .values[0];
    };
    CHECK(total_of("[1, 0]") == samples.values[0] + samples.values[1]);
    CHECK(total_of("[1, 2]") == samples.values[1]);
    CHECK_CONTAINS(error_of([&] { total_of("[2, 3]"); }), "not total intensity");
    samples.info.observation.polarisations = Polarisations::total_first;
    CHECK_CONTAINS(error_of([&] { total_of("[3]"); }), "not total intensity");
}

TEST_CASE("normalize gives unit noise whatever the bandpass, the drift and the number of bits") {
    constexpr Count times = 6001;
    Samples samples(times, 1, 1, 7);
    samples.noise(2);
    for (Count time = 0; time < times; ++time) {
        const auto at = [&](Count channel) -> float& { return samples.at(time, 0, 0, channel); };
        at(0) = 1e15F + 1e13F * at(0);
        at(1) = 1e-20F * at(1);
        at(2) += static_cast<float>(time) / 2000;
        at(3) = at(3) > 0.8F ? 1 : 0;  // One bit, lopsided: its MAD is 0.
        at(4) = std::clamp(std::round(at(4) / 2 + 1), 0.0F, 3.0F);
        at(5) = 128;
        at(6) += time % 300 == 0 ? 1000 : 0;
    }
    const Results results = run_pipeline(normalizing, samples);
    for (Count channel = 0; channel < 5; ++channel) {
        CAPTURE(channel);
        const Spread spread = spread_of(results["out"], channel, {0, times});
        CHECK(spread.missing == 0);
        CHECK(std::abs(spread.mean) < 0.05);
        CHECK(std::abs(spread.deviation - 1) < 0.04);
    }
    CHECK(spread_of(results["out"], 5, {0, times}).missing == times);
    CHECK(std::abs(results["out"].at({3000, 0, 0, 6}) / 1000 - 1) < 0.08);
    CHECK(std::abs(spread_of(results["out"], 6, {3001, 299}).mean) < 0.3);
    CHECK(relative_rms(run_pipeline(normalizing, samples, {.block = 333})["out"].values, results["out"].values) < 1e-6);
}

TEST_CASE("normalize keeps a missing sample, and padding, from their neighbours") {
    Samples samples = sky(3000, 2);
    samples.at(100, 0, 0, 0) = NAN;
    samples.at(200, 0, 0, 0) = INFINITY;
    for (Count time = 2100; time < 3000; ++time) samples.at(time, 0, 0, 1) = 0;
    const Results results = run_pipeline(normalizing, samples);
    CHECK(spread_of(results["out"], 0, {0, 3000}).missing == 2);
    CHECK(spread_of(results["out"], 1, {2100, 900}).missing == 900);
    const Spread before = spread_of(results["out"], 1, {1600, 500});
    CHECK(before.missing == 0);
    CHECK(std::abs(before.mean) < 0.15);
    CHECK(std::abs(before.deviation - 1) < 0.1);
}

TEST_CASE("128 equal samples are padding wherever they lie, and 127 are not") {
    Samples samples = sky(2300, 140);
    for (Count channel = 0; channel < 140; ++channel) {
        for (Count i = 0; i < 128 - channel % 2; ++i) samples.at(890 + channel + i, 0, 0, channel) = 50;
    }
    const Results results = run_pipeline(normalizing, samples, {.block = 1100});
    Count wrong = 0;
    for (Count channel = 0; channel < 140; ++channel) {
        wrong += spread_of(results["out"], channel, {0, 2300}).missing != (channel % 2 == 0 ? 128 : 0) ? 1 : 0;
    }
    CHECK(wrong == 0);
}

TEST_CASE("flag leaves Gaussian noise nearly whole") {
    const Results results = run_pipeline(flagging, sky(6000));
    CHECK(attribute(results.tables.at("summary"), "share_flagged") < 0.005);
}

TEST_CASE("flag masks each kind of interference, and records why") {
    constexpr Count times = 6000;
    Samples samples = sky(times);
    for (Count time = 0; time < times; ++time) {
        samples.at(time, 0, 0, 0) = 0;
        samples.at(time, 0, 0, 20) = 3 * samples.at(time, 0, 0, 20);
        samples.at(time, 0, 0, 30) += time >= 3100 && time < 3140 ? 10 : 0;
        samples.at(time, 0, 0, 40) = NAN;
    }
    inject(samples, {.start = 1000, .width = 2, .snr = 30});
    const RunSettings settings{.sets = {"out.channels=[5, {from: 1296 MHz, to: 1304 MHz}]"}};
    const Results results = run_pipeline(flagging, samples, settings);
    const Output& mask = results["mask"];
    for (const auto& [channel, reason] : std::map<Count, std::string>{
             {0, "dead"}, {5, "user"}, {20, "iqrm"}, {30, "narrowband"}, {40, "missing"}, {50, "user"}, {51, "user"}}) {
        const std::string& expected = reason;
        CAPTURE(expected);
        CHECK(has_reason(mask, 3120, channel, reason));
        CHECK(std::isnan(results["out"].at({3120, 0, 0, channel})));
    }
    CHECK(!has_reason(mask, 3120, 49, "user"));
    CHECK(!has_reason(mask, 2000, 30, "narrowband"));
    CHECK(std::isnan(results["out"].at({1001, 0, 0, 10})));

    const Table& summary = results.tables.at("summary");
    REQUIRE(summary.rows() == 1);
    CHECK(std::abs(summary.column("time")[0] - 1) < 0.004);
    const auto masked = std::ranges::count_if(results["out"].values, [](double value) { return std::isnan(value); });
    CHECK(attribute(summary, "share_flagged") == doctest::Approx(static_cast<double>(masked) / (times * 64)));
    CHECK(attribute(summary, "share_user") == doctest::Approx(3.0 / 64));

    const Results split = run_pipeline(flagging, samples, {.block = 777, .sets = settings.sets});
    CHECK(split["mask"].values == mask.values);
    CHECK(split.tables.at("summary").attributes == summary.attributes);
}

TEST_CASE("among many channels, iqrm also finds those that its quartiles do not come from") {
    Samples samples = sky(600, 4100);
    for (Count time = 0; time < 600; ++time) {
        for (const Count channel : {300, 2000, 4099}) samples.at(time, 0, 0, channel) *= 3;
    }
    const Results results = run_pipeline(flagging, samples);
    for (const Count channel : {300, 2000, 4099}) CHECK(has_reason(results["mask"], 300, channel, "iqrm"));
    CHECK(attribute(results.tables.at("summary"), "share_iqrm") < 0.005);
}

TEST_CASE("a detector that is turned off loses its own bit of the mask, and no other") {
    Samples samples = sky(4000);
    for (Count time = 0; time < 4000; ++time) {
        samples.at(time, 0, 0, 20) *= 3;
        samples.at(time, 0, 0, 30) += time >= 3100 && time < 3140 ? 10 : 0;
    }
    const Output all = run_pipeline(flagging, samples)["mask"];
    for (const auto& [name, bit] : {std::pair{"iqrm", 8}, {"narrowband", 32}}) {
        std::vector<double> expected = all.values;
        for (double& reasons : expected) reasons = static_cast<int>(reasons) & ~bit;
        REQUIRE(expected != all.values);
        CHECK(run_pipeline(flagging, samples, {.sets = {std::string("out.") + name + "=0"}})["mask"].values ==
              expected);
    }
}

TEST_CASE("spectral kurtosis finds a steady carrier, but only where the data keep their true zero") {
    // 4 MHz for 1 ms is 4000 accumulations. The carrier doubles the power and adds no noise.
    Samples samples = sky(4000);
    const float level = std::sqrt(4000.0F);
    for (float& value : samples.values) value += level - 50;
    for (Count time = 0; time < 4000; ++time) samples.at(time, 0, 0, 9) += level;
    const Results results = run_pipeline(flagging, samples);
    CHECK(has_reason(results["mask"], 2000, 9, "kurtosis"));
    CHECK(attribute(results.tables.at("summary"), "share_kurtosis") == doctest::Approx(1.0 / 64).epsilon(0.002));

    for (float& value : samples.values) value -= 40;
    CHECK(attribute(run_pipeline(flagging, samples).tables.at("summary"), "share_kurtosis") == 0);
}

TEST_CASE("the zero-DM filter leaves every spectrum with a mean of zero") {
    const Results results = run_pipeline(flagging, sky(500), {.sets = {"out.zero_dm=true"}});
    double worst = 0;
    for (Count time = 0; time < 500; ++time) {
        double sum = 0;
        for (Count channel = 0; channel < 64; ++channel) {
            const double value = results["out"].at({time, 0, 0, channel});
            sum += std::isnan(value) ? 0 : value;
        }
        worst = std::max(worst, std::abs(sum));
    }
    CHECK(worst < 1e-3);
}

TEST_CASE("a range of channels that is wrong, or masks nothing, is named") {
    const auto run = [](const std::string& channels) {
        return run_pipeline(flagging, sky(200), {.sets = {"out.channels=" + channels}});
    };
    CHECK_CONTAINS(all_warnings(run("[2 GHz]")), "masks nothing");
    CHECK_CONTAINS(error_of([&] { run("[3 s]"); }), "neither a channel's index nor a frequency");
    CHECK_CONTAINS(error_of([&] { run("[{from: 3, to: 1400 MHz}]"); }), "both ends");
}

}  // namespace skymill::test
