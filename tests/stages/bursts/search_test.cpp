#include <doctest/doctest.h>

#include <cmath>
#include <fstream>
#include <numeric>

#include "support/files.h"
#include "support/program.h"
#include "support/sky.h"

namespace skymill::test {

TEST_CASE("a burst's row has its S/N, DM, time, date and width, and its cut-outs show it") {
    const Results results = expect_just(sky(6000), {{.start = 3000, .dm = 120, .width = 8, .snr = 40}}, 0.9);
    const Table& bursts = results.tables.at("bursts");
    REQUIRE(bursts.rows() == 1);
    CHECK(bursts.column("snr")[0] < 44);
    CHECK(std::abs(bursts.column("dm")[0] - 120) < 4);
    CHECK(std::abs(bursts.column("time")[0] - 3.004) < 0.0011);
    CHECK(bursts.column("sample")[0] == std::round(bursts.column("time")[0] * 1000));
    CHECK(std::abs((bursts.column("mjd")[0] - 60000) * 86400 - bursts.column("time")[0]) < 1e-5);
    CHECK(bursts.column("width")[0] == doctest::Approx(0.008));
    CHECK(bursts.column("members")[0] == results.tables.at("events").rows());

    const Table& cutouts = results.tables.at("cutouts");
    CHECK(cutouts.column("time_step")[0] == doctest::Approx(0.004));
    CHECK(cutouts.column("dm_low")[0] + cutouts.column("dm_high")[0] == doctest::Approx(2 * bursts.column("dm")[0]));
    const std::vector<float>& plane = cutouts.array("dm_time")->values;
    const auto brightest = std::ranges::max_element(plane);
    CHECK(std::abs((brightest - plane.begin()) / 128 - 32) <= 1);
    CHECK(std::abs((brightest - plane.begin()) % 128 - 64) <= 1);
    CHECK(std::abs(*brightest - 40 / std::sqrt(2.0)) < 4);
    // At a DM too high, the pulse is smeared towards earlier times.
    CHECK(std::accumulate(&plane[48 * 128 + 48], &plane[48 * 128 + 63], 0.0) > 35);
    double column = 0;
    for (Count channel = 0; channel < 64; ++channel)
        column += cutouts.array("waterfall")->values[channel * 128 + 64] / 8;
    CHECK(column == doctest::Approx(plane[32 * 128 + 64]).epsilon(1e-4));
}

TEST_CASE("rising and falling channels, a pipe and a small budget give the same candidates") {
    Samples samples = sky(9000, 64, 2);
    inject(samples, {.start = 2000, .dm = 80});
    inject(samples, {.start = 5000, .dm = 700, .width = 24, .beam = 1});
    const Results plain = search(samples);
    const Table& bursts = plain.tables.at("bursts");
    CHECK(bursts.rows() == 2);
    CHECK(same_bursts(search(mirrored(samples)).tables.at("bursts"), bursts));

    const Results piped = search(samples, {}, {.block = 1500, .as_pipe = true});
    CHECK(same_bursts(piped.tables.at("bursts"), bursts));
    CHECK(piped.tables.at("bursts").attributes == bursts.attributes);

    const Results tiled = search(samples, {"bursts.max_events=5000"}, {.memory = 24 << 20});
    CHECK(tiled.most_tiles == 2);
    CHECK(same_bursts(tiled.tables.at("bursts"), bursts));
    const auto waterfall = [](const Results& results) {
        const std::vector<float>& values = results.tables.at("cutouts").array("waterfall")->values;
        return std::vector<double>(values.begin(), values.end());
    };
    CHECK(relative_rms(waterfall(tiled), waterfall(plain)) < 1e-5);
    CHECK(relative_rms(waterfall(piped), waterfall(plain)) < 1e-5);
}

TEST_CASE("a short recording is searched to the end of each trial's valid span, and the rest is named") {
    const Samples samples = sky(5120);
    const Count sweep = delay_of(samples, 100, 63);
    const Results results = expect_just(samples, {{.start = 0, .dm = 60}, {.start = 5120 - sweep - 6, .dm = 100}}, 0.8);
    const Table& bursts = results.tables.at("bursts");
    const double dm_max = attribute(bursts, "searched_dm_max");
    CHECK(dm_max >= 1000);
    CHECK(attribute(bursts, "searched_time_to") == doctest::Approx(5.12));
    CHECK(std::abs(attribute(bursts, "searched_time_to_at_dm_max") * 1000 - 5120 + delay_of(samples, dm_max, 63)) <= 4);
    CHECK(attribute(bursts, "searched_width_max") == doctest::Approx(1.024));
    CHECK_CONTAINS(all_warnings(search(samples, {"bursts.max_width=4096"})), "widths above 1.02 s were not searched");

    const Results shorter = expect_just(sky(500), {{.start = 200, .dm = 100}}, 0.7);
    CHECK(attribute(shorter.tables.at("bursts"), "searched_dm_max") < 620);
    CHECK_CONTAINS(all_warnings(shorter), "to 1000 are left out");
}

TEST_CASE("constant padding raises no candidate and leaves the noise unspoiled") {
    Samples samples = sky(6000);
    const Pulse pulse{.start = 3700, .dm = 400, .width = 8, .snr = 30};
    const double unpadded = expect_just(samples, {pulse}, 0.8).tables.at("bursts").column("snr")[0];
    for (const float padding : {0.0F, 255.0F}) {
        std::fill(samples.values.begin() + 4200 * 64, samples.values.end(), padding);
        const Results results = expect_just(samples, {pulse}, 0.8);
        CHECK(std::abs(results.tables.at("bursts").column("snr")[0] / unpadded - 1) < 0.05);
    }
}

TEST_CASE("dead channels are masked, and the S/N counts the live ones") {
    Samples samples = sky(6000);
    const Pulse pulse{.start = 3000, .dm = 100, .width = 8, .snr = 50};
    inject(samples, pulse);
    for (Count time = 0; time < 6000; ++time) {
        for (Count dead = 0; dead < 19; ++dead) samples.at(time, 0, 0, 3 * dead) = 0;
    }
    const Results results = search(samples);
    CHECK(attribute(results.tables.at("flagging"), "share_dead") == doctest::Approx(19.0 / 64));
    CHECK(std::abs(snr_of(results.tables.at("bursts"), samples, pulse) / (50 * std::sqrt(45.0 / 64)) - 1) < 0.08);
    CHECK(results["flagging/mask"].at({0, 0, 0, 0}) == 2);
}

TEST_CASE("a spike in a constant block, a NaN and an infinity give finite results") {
    Samples constant = sky(3000);
    std::ranges::fill(constant.values, 7.0F);
    constant.at(1500, 0, 0, 3) = 1e30F;
    const Results nothing = search(constant);
    CHECK(nothing.tables.at("bursts").rows() == 0);
    CHECK_CONTAINS(all_warnings(nothing), "100% of the samples are flagged");

    Samples samples = sky(3000);
    samples.at(1001, 0, 0, 0) = NAN;
    samples.at(1002, 0, 0, 1) = INFINITY;
    samples.at(2000, 0, 0, 2) = 3e38F;
    expect_just(samples, {{.start = 1000, .dm = 100}}, 0.8);
}

TEST_CASE("bright pulses survive the cleaning, each as one row") {
    for (const double snr : {10.0, 100.0, 1000.0}) {
        CAPTURE(snr);
        expect_just(sky(8000),
                    {{.start = 2000, .dm = 30, .snr = snr}, {.start = 5000, .dm = 500, .width = 16, .snr = snr}}, 0.75);
    }
}

TEST_CASE("a bright pulse with a scattering tail is one row") {
    for (const double snr : {10.0, 150.0}) {
        Samples samples = sky(9000);
        for (Count lag = 0; lag < 240; ++lag) {
            inject(samples,
                   {.start = 3000 + lag, .dm = 100, .width = 1, .snr = snr * std::exp(static_cast<double>(lag) / -30)});
        }
        const Table bursts = search(samples).tables.at("bursts");
        INFO(listing(bursts));
        REQUIRE(bursts.rows() == 1);
        CHECK(bursts.column("snr")[0] > 0.7 * snr * std::sqrt(15.0));
    }
}

TEST_CASE("in few channels, a very bright pulse is one row, and one that sweeps two samples is no impulse") {
    Samples samples = sky(9000, 8);
    // The grid would otherwise allow for the smearing in channels this wide.
    samples.info.observation.channel_width = -1;
    expect_just(samples, {{.start = 2000, .dm = 3, .width = 1, .snr = 30}, {.start = 6000, .dm = 50, .snr = 5000}},
                0.7);
}

TEST_CASE("a bright pulse that takes far longer than the baseline to cross the band is not narrowband interference") {
    Samples samples = sky(6000, 32);
    samples.info.axes[time_axis].step = 0.0125;
    samples.info.axes[channel_axis] = {"channel", 32, "MHz", 111.5, -0.078};
    samples.info.observation.channel_width = -0.078;
    for (const Samples& either : {samples, mirrored(samples)}) {
        expect_just(either, {{.start = 2000, .dm = 600, .width = 24, .snr = 1000}}, 0.75);
    }
}

TEST_CASE("8-bit samples near both ends of their range do not wrap around") {
    Samples samples = sky(4000);
    const Pulse pulse{.start = 2500, .dm = 100, .snr = 25};
    inject(samples, pulse);
    inject(samples, {.start = 1000, .width = 1, .snr = 5000});
    std::string bytes;
    for (std::size_t i = 0; i < samples.values.size(); ++i) {
        const float value = 3 * (samples.values[i] - 50) + (i % 2 == 0 ? 8.0F : 244.0F);
        bytes += static_cast<char>(std::clamp(std::lround(value), 0L, 255L));
    }
    const TemporaryFolder folder;
    std::ofstream(folder / "bytes.raw", std::ios::binary) << bytes;
    const Results results = run_pipeline("bursts", folder / "bytes.raw",
                                         {.sets = {"input.format=raw", "input.type=uint8", "input.channels=64",
                                                   "input.tsamp=1ms", "input.fch1=1500", "input.foff=-4"}});
    CHECK(believed(results.tables.at("bursts")).rows() == 1);
    CHECK(snr_of(results.tables.at("bursts"), samples, pulse) > 20);
}

TEST_CASE("max_events limits the list of events to the strongest, and costs no burst") {
    Samples samples = sky(3000);
    inject(samples, {.start = 1500, .dm = 50, .snr = 200});
    inject(samples, {.start = 500, .dm = 80, .snr = 12});
    const Results all = search(samples, {"dm_max=100"});
    const Table& events = all.tables.at("events");
    REQUIRE(attribute(events, "events_dropped") == 0);
    REQUIRE(events.rows() > 20);
    for (const Count block : {0, 300}) {
        const Results results = search(samples, {"dm_max=100", "bursts.max_events=5"}, {.block = block});
        const Table& kept = results.tables.at("events");
        REQUIRE(kept.rows() == 5);
        CHECK(std::equal(kept.column("snr").begin(), kept.column("snr").end(), events.column("snr").begin()));
        CHECK(attribute(kept, "events_dropped") == events.rows() - 5);
        CHECK(results.tables.at("bursts").rows() == 2);
        CHECK(same_bursts(results.tables.at("bursts"), all.tables.at("bursts")));
    }
}

TEST_CASE("pulses are found over a whole plan, with more trials than channels, and one that starts downsampled") {
    const std::vector<Pulse> high{{.start = 7000, .dm = 420, .width = 16},
                                  {.start = 18000, .dm = 700, .width = 32},
                                  {.start = 34000, .dm = 995, .width = 32}};
    std::vector<Pulse> all = high;
    all.insert(all.end(), {{.start = 500, .dm = 12, .width = 2}, {.start = 1500, .dm = 130, .width = 6}});
    CHECK(attribute(expect_just(sky(36'000, 32), all, 0.75).tables.at("bursts"), "searched_trials") > 32);
    expect_just(sky(36'000, 32), high, 0.75, {"dm_min=400"});
}

TEST_CASE("boxcars reach from 1 to 4096 samples") {
    Samples samples = sky(200'000, 1);
    samples.info.axes[time_axis].step = 1e-5;
    samples.info.observation.dedispersed_at = 0;
    std::vector<Pulse> pulses;
    for (const Count width : {1, 5, 64, 100, 700, 4096}) {
        pulses.push_back({.start = 20'011 + 29'000 * std::ssize(pulses), .width = width, .snr = 25});
    }
    const Table bursts = expect_just(samples, pulses, 0.8).tables.at("bursts");
    for (const Pulse& pulse : pulses) {
        for (const Count row : rows_of(bursts, samples, pulse)) {
            CHECK(std::abs(std::log(bursts.column("width")[row] / 1e-5 / static_cast<double>(pulse.width))) < 0.3);
        }
    }
}

TEST_CASE("a faint burst beside a bright one is kept, and a wider range changes neither") {
    for (const Count gap : {-40, 25, 120}) {
        CAPTURE(gap);
        const std::vector<Pulse> pulses{{.start = 3000, .dm = 100, .snr = 100},
                                        {.start = 3000 + gap, .dm = gap > 100 ? 60.0 : 100.0, .snr = 12}};
        const Results narrow = expect_just(sky(6000), pulses, 0.75, {"dm_max=200"});
        const Results wide = expect_just(sky(6000), pulses, 0.75);
        CHECK(relative_rms(narrow.tables.at("bursts").column("snr"), wide.tables.at("bursts").column("snr")) < 0.01);
    }
}

TEST_CASE("a bright pulsar's pulses are each a row, whatever the range") {
    std::vector<Pulse> pulses;
    for (Count start = 100; start < 5800; start += 333)
        pulses.push_back({.start = start, .dm = 57, .width = 8, .snr = 25});
    const Results narrow = expect_just(sky(6000, 128), pulses, 0.7, {"series.method=subband", "dm_max=60"});
    const Results wide = expect_just(sky(6000, 128), pulses, 0.7, {"series.method=subband"});
    CHECK(relative_rms(narrow.tables.at("bursts").column("snr"), wide.tables.at("bursts").column("snr")) < 0.01);
}

TEST_CASE("pulses stay apart when the listed DMs are far apart") {
    expect_just(sky(4000),
                {{.start = 2000, .dm = 140}, {.start = 2030, .dm = 140}, {.start = 2090, .dm = 20, .snr = 15}}, 0.8,
                {"series.dms=[20, 140]"});
}

TEST_CASE("a pulse slid across the boundary of a block is one row, the same at every block size") {
    for (Count start = 4084; start <= 4100; start += 4) {
        CAPTURE(start);
        Samples samples = sky(6000, 32);
        const Pulse pulse{.start = start, .dm = 40, .width = 8};
        const Table whole = expect_just(samples, {pulse}, 0.8, {"dm_max=80"}).tables.at("bursts");
        inject(samples, pulse);
        for (const Count block : {1024, 1363}) {
            CHECK(same_bursts(search(samples, {"dm_max=80"}, {.block = block}).tables.at("bursts"), whole));
        }
    }
}

TEST_CASE("a dispersed pulse survives a train of broadband impulses") {
    Samples samples = sky(6000);
    for (Count start = 20; start < 6000; start += 50)
        inject(samples, {.start = start, .width = 1 + start % 3, .snr = 30});
    expect_just(samples, {{.start = 3000, .dm = 300, .width = 8}}, 0.75);
}

TEST_CASE("a pulse in most beams is marked as interference, and gets no cut-out") {
    Samples samples = sky(3000, 32, 5);
    for (Count beam = 0; beam < 4; ++beam) inject(samples, {.start = 500, .dm = 50, .snr = 30, .beam = beam});
    for (Count beam = 2; beam < 4; ++beam) inject(samples, {.start = 2000, .dm = 50, .snr = 15, .beam = beam});
    const Results results = search(samples, {"dm_max=100"});
    CHECK(results.tables.at("bursts").column("beams") == std::vector<double>{4, 4, 4, 4, 2, 2});
    CHECK(results.tables.at("bursts").column("interference") == std::vector<double>{1, 1, 1, 1, 0, 0});
    CHECK(results.tables.at("cutouts").column("burst") == std::vector<double>{4, 5});
}

TEST_CASE("Gaussian noise gives no more candidates than it should, and red noise adds few") {
    Samples samples = sky(40'000, 32);
    const std::vector<std::string> sets{"threshold=4.5", "dm_max=300"};
    const Table white = search(samples, sets).tables.at("bursts");
    CHECK(white.rows() <= attribute(white, "expected_from_noise"));
    CHECK(white.rows() > attribute(white, "expected_from_noise") / 10);

    // A drift common to all channels. It is several times the white noise in wide boxcars, and half as much again at 4.
    Samples kicks = Samples(40'000, 1, 1, 1).noise(5);
    float drift = 0;
    for (Count time = 0; time < 40'000; ++time) {
        drift = 0.995F * drift + 0.01F * kicks.values[time];
        for (Count channel = 0; channel < 32; ++channel) samples.at(time, 0, 0, channel) += drift;
    }
    expect_just(samples, {{.start = 20'000, .dm = 100}}, 0.5, {"dm_max=300"});
}

TEST_CASE("the dispersion constant can be chosen, and is recorded") {
    // At DM 1000 and 110 MHz the two constants differ by several samples across this band.
    Samples samples = sky(40'000, 32);
    samples.info.axes[channel_axis] = {"channel", 32, "MHz", 112, -0.125};
    samples.info.observation.channel_width = -1e-4;
    inject(samples, {.start = 5000, .dm = 1000, .width = 1, .snr = 30}, 4148.808);
    const Table usual = search(samples, {"series.dms=[1000]"}).tables.at("bursts");
    const Table chosen =
        search(samples, {"series.dms=[1000]", "series.dispersion_constant=4148.808"}).tables.at("bursts");
    CHECK(attribute(usual, "dispersion_constant") == doctest::Approx(4149.3776).epsilon(1e-7));
    CHECK(attribute(chosen, "dispersion_constant") == 4148.808);
    CHECK(chosen.column("snr").at(0) > 27);
    CHECK(std::abs(chosen.column("dm").at(0) - 1000) < 0.01);
    CHECK(std::abs(usual.column("dm").at(0) - 1000 * 4148.808 * 2.41e-4) < 0.01);
}

TEST_CASE("the kernels for a GPU and for a CPU give the same series and bursts") {
    Samples samples = sky(5000, 67);
    samples.at(900, 0, 0, 3) = NAN;
    samples.at(1900, 0, 0, 4) = 70;

    inject(samples, {.start = 1020, .dm = 90});
    inject(samples, {.start = 3000, .dm = 200, .width = 128});
    for (Count time = 970; time < 1098; ++time) samples.at(time, 0, 0, 5) = 0;
    const char* pipeline =
        "stages: [{use: normalize}, {id: series, use: dedisperse, method: subband, dm_max: 400, edge: pad},\n"
        "         {id: bursts, use: single_pulse}]\n"
        "outputs: [series, bursts]";
    const Results own = run_pipeline(pipeline, samples);
    const Results other = run_pipeline(pipeline, samples, {.block = 2100, .as_gpu = true});
    for (const char* part : {"series/x1", "series/x2"})
        CHECK(relative_rms(other[part].values, own[part].values) < 1e-4);
    INFO(listing(own.tables.at("bursts")));
    REQUIRE(believed(own.tables.at("bursts")).rows() == 2);
    CHECK(believed(own.tables.at("bursts")).column("snr")[1] > 16);
    CHECK(same_bursts(other.tables.at("bursts"), own.tables.at("bursts")));
}

TEST_CASE("a burst is found in piped voltages, after a spectrometer in the same pipeline") {
    Samples voltages(100'000, 1, 2, 8, true);
    voltages.noise(3);
    voltages.info.axes[time_axis].step = 1e-6;
    voltages.info.observation.polarisations = Polarisations::voltages;
    for (Count channel = 0; channel < 8; ++channel) {
        const Count first = 50'000 + delay_of(voltages, 300, channel);
        for (Count time = first; time < first + 1024; ++time) voltages.at(time, 0, 1, channel) *= 1.5F;
    }
    const char* pipeline =
        "stages: [{use: fft, length: 8}, {use: stokes, products: AABB}, {use: aggregate, by: {time: 8}, op: sum},\n"
        "         {use: fine_channels}, {use: intensity}, {use: flag}, {use: dedisperse, edge: pad},\n"
        "         {id: bursts, use: single_pulse}]";
    const Table bursts = run_pipeline(pipeline, voltages, {.as_pipe = true}).tables.at("bursts");
    INFO(listing(bursts));
    REQUIRE(bursts.rows() == 1);
    CHECK(std::abs(bursts.column("dm")[0] - 300) < 50);
    CHECK(std::abs(bursts.column("time")[0] - 0.0505) < 5e-4);
    CHECK(attribute(bursts, "tsamp") == doctest::Approx(64e-6));
}

TEST_CASE("single_pulse says what must come before it") {
    CHECK_CONTAINS(error_of([] { run_pipeline("stages: [{use: single_pulse}]", sky(100)); }), "`dedisperse`");
    CHECK_CONTAINS(error_of([] { run_pipeline("stages: [{use: single_pulse}]", sky(10, 1)); }), "too few");
}

}  // namespace skymill::test
