#include <doctest/doctest.h>

#include <numbers>
#include <numeric>

#include "pipeline/wire.h"
#include "planner/plan.h"
#include "stages/voltages/signals.h"
#include "support/dft.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {
namespace {

double sum_of(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

TEST_CASE("a dump is the summed power of tapered, overlapping windows, in the bins kept") {
    Samples samples = voltages(128 + 96 * 7, 2, 1, 1, false).noise(1);
    std::vector<double> expected(std::size_t{2} * 2 * 40);
    for (Count window = 0; window < 6; ++window) {
        for (Count beam = 0; beam < 2; ++beam) {
            Complexes tapered;
            for (Count n = 0; n < 128; ++n) {
                const double hann = std::pow(std::sin(std::numbers::pi * static_cast<double>(n) / 128), 2);
                tapered.push_back(hann * sample_at(samples, window * 96 + n, {beam}));
            }
            const Complexes spectrum = dft(tapered);
            for (Count bin = 0; bin < 40; ++bin)
                expected[(window / 3 * 2 + beam) * 40 + bin] += std::norm(spectrum[bin + 8]);
        }
    }
    const std::vector<std::string> sets{"length=128", "step=75%", "taper=hann", "integrate=3",
                                        "bins={from: 8, to: 48}"};
    for (const bool as_pipe : {false, true}) {
        const Output out = run_pipeline("spectrometer", samples,
                                        {.block = as_pipe ? 51 : 0, .sets = sets, .as_pipe = as_pipe})["spectrum"];
        CHECK(relative_rms(out.values, expected) < 1e-5);
        CHECK(out.info.axis("channel").at(0) == doctest::Approx(1399.75 + 8.0 / 128).epsilon(1e-12));
        CHECK(out.info.axis("time").step == doctest::Approx(3 * 96e-6).scale(0));
    }
}

TEST_CASE("designs A and B are planned within 8 GB, with one reading, from a file and from a pipe") {
    for (const Count inputs : {8, 16}) {
        for (const char* integrate : {"integrate=50", "integrate=100"}) {
            std::vector<std::string> sets{"length=16777216", integrate, inputs == 8 ? "step=50%" : "step=75%"};
            if (inputs == 16) sets.emplace_back("bins={from: 0, to: 4194304}");
            RecordingInfo recording = voltages(1, inputs, 1, 1, false).info;
            recording.samples.type = SampleType::int16;
            recording.axes[time_axis].step = 1 / (inputs == 8 ? 80e6 : 118e6);
            for (const Count rows : {Count{1} << 32, unknown_length}) {
                recording.axes[time_axis].length = rows;
                const Plan plan = make_plan(wire(load_pipeline("spectrometer", sets), recording),
                                            {.memory = Count{80} << 30, .largest_buffer = Count{20} << 30});
                CHECK(plan.memory < 7'400'000'000);  // A driver takes about 0.6 GB for itself.
                CHECK(plan.passes.size() == 1);
                CHECK(plan.passes[0].tiles() == 1);
            }
        }
    }
}

/// One second of noise from 298 to 302 MHz, with 1 ms of stronger noise at 0.5 s that the interstellar medium
/// dispersed.
Samples dispersed_voltages(double dm, bool reversed) {
    constexpr Count length = 1 << 16;
    constexpr double top = 302;
    Samples pulse = voltages(4000, 1, 1, 1, true).noise(2, 0, 0.7F);
    Complexes spectrum(length);
    for (Count n = 0; n < pulse.info.rows(); ++n) spectrum[n] = sample_at(pulse, n, {});
    spectrum = dft(spectrum);
    for (Count bin = 0; bin < length; ++bin) {
        const double sky = 300 + 4 * std::remainder(static_cast<double>(bin) / length, 1);
        // The slope of this phase is the delay behind the top of the band.
        const double turns = 1e6 / 2.41e-4 * dm * (1 / sky + sky / (top * top));
        spectrum[bin] *= std::polar(1.0 / length, 2 * std::numbers::pi * turns);
    }
    const Complexes swept = dft(spectrum, 1);

    Samples samples = voltages(4'000'000, 1, 1, 1, true, reversed).noise(3);
    samples.info.axes[time_axis].step = 0.25e-6;
    samples.info.axes[channel_axis].origin = 300;
    samples.info.observation.channel_width *= 4;
    for (Count n = 0; n < length; ++n) {
        float* parts = &samples.at(2'000'000 + n, 0, 0, 0);
        parts[0] += static_cast<float>(swept[n].real());
        parts[1] += static_cast<float>(reversed ? -swept[n].imag() : swept[n].imag());
    }
    return samples;
}

TEST_CASE("a dispersed pulse in voltages is found, upright from a file and reversed from a pipe") {
    for (const bool reversed : {false, true}) {
        CAPTURE(reversed);
        const Results results =
            run_pipeline(source_file("examples/voltage_bursts.yaml"), dispersed_voltages(10, reversed),
                         {.sets = {"length=64", "dm_max=30"}, .as_pipe = reversed});
        const Table& bursts = results.tables.at("bursts");
        REQUIRE(bursts.rows() == 1);
        CHECK(std::abs(bursts.column("dm")[0] - 10) < 0.7);
        CHECK(std::abs(bursts.column("time")[0] - 0.5005) < 0.6e-3);
        // The radiometer equation gives 0.49 sqrt(4000) = 31.
        CHECK(bursts.column("snr")[0] > 24);
        CHECK(bursts.column("snr")[0] < 36);
    }
}

Results spectra_of(const std::string& name, std::vector<std::string> sets) {
    return run_pipeline("spectrometer", recording(name), {.sets = std::move(sets)});
}

TEST_CASE("LOFAR's dipole voltages show their known lines" * doctest::skip(no_recordings())) {
    const Output out = spectra_of("lofar_tbb/L59640_CS011_D20110719T110541.036Z_tbb.h5", {"integrate=5"})["spectrum"];
    REQUIRE(out.shape() == std::vector<Count>{1, 2, 1, 513});
    std::vector<double> left = out.values;
    left[0] = 0;  // The digitiser has an offset.
    for (const Count bin : {110, 275, 90, 319}) {
        CHECK(peak_of(left, {0, 513}) == bin);
        left[bin - 1] = left[bin] = left[bin + 1] = 0;
    }
    CHECK(out.info.axis("channel").at(110) == doctest::Approx(200.0 * 110 / 1024));
}

TEST_CASE("real recordings keep their power and span their band" * doctest::skip(no_recordings())) {
    struct Known {
        std::string name;
        std::vector<std::string> sets;
        double samples;
        double mean_power;
        double first_channel;
        double band;
    };
    // The GUPPI file's own TBIN contradicts its channel width.
    for (const Known& known :
         std::vector<Known>{{"dada/sample.dada", {"integrate=250"}, 16000 * 2, 19.47175, 312, 16},
                            {"dada/sample_mkbf.dada", {"integrate=4"}, 256 * 2 * 1024, 434.664963, 543.734375, 544},
                            {"guppi/sample_puppi.raw",
                             {"integrate=61", "input.tsamp=0.32us"},
                             3904 * 2 * 4,
                             393.855245,
                             350.4375,
                             12.5}}) {
        CAPTURE(known.name);
        std::vector<std::string> sets = known.sets;
        sets.insert(sets.end(), {"length=64", "products=I"});
        const Output out = spectra_of(known.name, sets)["spectrum"];
        const Axis& channel = out.info.axis("channel");
        CHECK(sum_of(out.values) / 64 / known.samples == doctest::Approx(known.mean_power).epsilon(1e-5));
        CHECK(channel.values.empty());
        CHECK(channel.at(0) == doctest::Approx(known.first_channel).epsilon(1e-9));
        CHECK(channel.step * static_cast<double>(channel.length) == doctest::Approx(known.band));
    }
    const Results contradicted = spectra_of("guppi/sample_puppi.raw", {"length=64"});
    REQUIRE_FALSE(contradicted.warnings.empty());
    CHECK_CONTAINS(contradicted.warnings[0], "their sampling spans");
}

TEST_CASE("2-bit VDIF keeps its power, by Parseval's sum" * doctest::skip(no_recordings())) {
    const Output out = spectra_of("vdif/sample.vdif", {"length=64", "integrate=625"})["spectrum"];
    REQUIRE(out.shape() == std::vector<Count>{1, 8, 1, 33});
    double total = 2 * sum_of(out.values);
    for (Count beam = 0; beam < 8; ++beam) total -= out.at({0, beam, 0, 0}) + out.at({0, beam, 0, 32});
    CHECK(std::sqrt(total / 64 / (40000 * 8)) == doctest::Approx(2.10564107).epsilon(1e-5));
    CHECK(out.info.axis("channel").at(32) == doctest::Approx(16));
}

}  // namespace
}  // namespace skymill::test
