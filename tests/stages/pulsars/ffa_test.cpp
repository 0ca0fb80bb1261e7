#include <doctest/doctest.h>

#include <cmath>

#include "stages/pulsars/ffa_plan.h"
#include "stages/pulsars/peaks.h"
#include "support/program.h"
#include "support/pulsar_signals.h"

namespace skymill::test {
namespace {

std::vector<Peak> fast_folds(const Samples& samples, const std::string& options = "",
                             const RunSettings& settings = {}) {
    const Results results = run_pipeline("stages: [{use: dedisperse}, {use: ffa, " + options + "}]", samples, settings);
    return PeakList::of(results.tables.begin()->second).peaks;
}

/// The S/N of the best boxcar in a plain fold of the whole turns.
double direct_snr(Samples& samples, double period) {
    const auto bins = static_cast<Count>(period * 1000);
    const auto rows = static_cast<Count>(std::floor(series_seconds / period) * period * 1000);
    std::vector<double> sums(bins);
    std::vector<double> counts(bins);
    double mean = 0;
    for (Count i = 0; i < rows; ++i) {
        const auto bin =
            static_cast<Count>(std::fmod(static_cast<double>(i) * 1e-3 / period, 1) * static_cast<double>(bins));
        sums[bin] += samples.at(i, 0, 0, 0);
        ++counts[bin];
        mean += samples.at(i, 0, 0, 0) / static_cast<double>(rows);
    }
    double best = 0;
    for (Count first = 0; first < bins; ++first) {
        double sum = 0;
        double count = 0;
        for (Count bin = first; bin < first + bins / 3; ++bin) {
            sum += sums[bin % bins];
            count += counts[bin % bins];
            best = std::max(best, (sum - mean * count) / std::sqrt(count * (1 - count / static_cast<double>(rows))));
        }
    }
    return best;
}

}  // namespace

TEST_CASE("a plan of fast folding leaves no period out, and keeps its bins within their limits") {
    for (const auto& [shortest, coarseness] : std::vector<std::pair<double, FfaCoarseness>>{
             {12, {1, 500}}, {12, {2, 250}}, {195.3, {1, 250}}, {195.3, {2, 250}}, {700, {1, 250}}, {400, {1, 500}}}) {
        const FfaPlan plan(1'000'003, shortest, 150'000, 500, coarseness);
        double reached = shortest;
        for (const FfaSection& section : plan.sections) {
            for (const FfaJob& job : std::span(plan.jobs).subspan(section.jobs.first, section.jobs.count)) {
                REQUIRE(static_cast<double>((job.bins - 1) * section.factor) <= reached);
                reached = static_cast<double>((job.bins + 1) * section.factor);
                REQUIRE(job.bins <= most_ffa_bins);
                REQUIRE((section.factor <= coarseness.least_factor || job.bins >= coarseness.least_bins));
                REQUIRE(std::ranges::max(job.radices) * (job.bins + 40) <= 8000);
                REQUIRE(job.block_rows.at(job.passes - 1) * job.radices.at(job.passes - 1) >= job.rows);
                REQUIRE(std::ranges::max(job.radices) <= std::min<Count>(ffa_radix, job.bins / 2));
            }
        }
        CHECK(reached >= 150'000);
    }
}

TEST_CASE("only a large search gives up bins of single samples") {
    const auto chosen = [](double samples) {
        const FfaCoarseness coarseness = FfaCoarseness::affordable(samples, 200, 500);
        return std::pair(coarseness.least_factor, coarseness.least_bins);
    };
    CHECK(chosen(500 * 130e3) == std::pair<Count, Count>(1, 500));
    CHECK(chosen(500 * 530e3) == std::pair<Count, Count>(1, 250));
    CHECK(chosen(8000 * 300e3) == std::pair<Count, Count>(2, 250));
}

TEST_CASE("a pulse within one sample is found at any period, in either series of a word") {
    constexpr Count beams = 13;
    const auto period_of = [](Count beam) { return 0.0431 * std::pow(1.27, beam); };
    Samples samples(series_length, beams, 1, 1);
    samples.noise(39);
    for (Count beam = 0; beam < beams; ++beam) {
        const double turns = series_seconds / period_of(beam);
        for (Count turn = 0; static_cast<double>(turn) + 0.37 < turns; ++turn) {
            const auto row = static_cast<Count>((static_cast<double>(turn) + 0.37) * period_of(beam) * 1000);
            samples.at(row, beam, 0, 0) += static_cast<float>(11 / std::sqrt(turns));
        }
    }
    for (const bool as_gpu : {false, true}) {
        const std::vector<Peak> peaks = fast_folds(samples, "threshold: 0, period_min: 0.04", {.as_gpu = as_gpu});
        for (Count beam = 0; beam < beams; ++beam) {
            INFO(beam);
            CHECK(std::ranges::any_of(peaks, [&](const Peak& peak) {
                const double drift = std::abs(peak.frequency * period_of(beam) - 1) * series_seconds;
                return std::llround(peak.beam) == beam && drift < 3e-3;
            }));
        }
    }
}

TEST_CASE("ffa finds a pulse at its period, with nearly the S/N of a direct fold, on either kind of device") {
    // These take two passes or one, and are searched in sums of two to seven samples.
    for (const auto& [period, duty] : {std::pair{0.21337, 0.02}, {0.70713, 0.006}, {1.41421, 0.013}, {1.9567, 0.03}}) {
        INFO(period);
        Samples samples(series_length, 1, 1, 1);
        add_pulses(samples.noise(31), 0, period, duty, 11);
        const std::vector<Peak> peaks = fast_folds(samples, "threshold: 0");
        REQUIRE(!peaks.empty());
        CHECK(std::abs(peaks[0].frequency - 1 / period) * series_seconds < duty);
        CHECK(peaks[0].duty == doctest::Approx(duty).epsilon(0.5).scale(0));
        CHECK(peaks[0].snr == doctest::Approx(direct_snr(samples, period)).epsilon(0.15).scale(0));

        const std::vector<Peak> as_gpu = fast_folds(samples, "threshold: 0", {.as_gpu = true});
        REQUIRE(!as_gpu.empty());
        CHECK(as_gpu[0].frequency == doctest::Approx(peaks[0].frequency).epsilon(1e-6));
        CHECK(std::abs(as_gpu[0].snr - peaks[0].snr) < 0.05);
    }
}

TEST_CASE("a very bright source does not hide one in the series that shares its words") {
    Samples samples(series_length, 2, 1, 1);
    add_pulses(samples.noise(40), 0, 0.3141, 0.2, 3000);
    add_pulses(samples, 1, 0.7071, 0.01, 11);
    std::vector<Peak> peaks = fast_folds(samples, "threshold: 3");
    REQUIRE(!peaks.empty());
    CHECK(1 / peaks[0].frequency == doctest::Approx(0.3141).epsilon(2e-3).scale(0));
    std::erase_if(peaks, [](const Peak& peak) { return peak.beam == 0; });
    REQUIRE(!peaks.empty());
    CHECK(1 / peaks[0].frequency == doctest::Approx(0.7071).epsilon(1e-3).scale(0));
}

TEST_CASE("ffa finds nothing in white noise, red noise or a few bright sparks") {
    Samples samples(series_length, 8, 1, 1);
    CHECK(fast_folds(samples.noise(32)).empty());
    add_red_noise(samples, 33, 0.1F);
    CHECK(fast_folds(samples).empty());
    Samples sparks(series_length, 1, 1, 1);
    sparks.noise(34);
    for (Count i = 0; i < 20; ++i) sparks.at(3000 + i, 0, 0, 0) = sparks.at(9876 + i, 0, 0, 0) = 40;
    CHECK(fast_folds(sparks).empty());
}

TEST_CASE("noise passes a weak threshold of ffa about as often as it says") {
    Samples samples(series_length, 8, 1, 1);
    const auto count = static_cast<double>(fast_folds(samples.noise(35), "threshold: -6").size());
    CHECK(count < std::exp(6));
    CHECK(count > std::exp(6) / 20);
}

TEST_CASE("ffa finds a narrow pulse under red noise, and zap removes a tone") {
    Samples samples(series_length, 1, 1, 1);
    add_pulses(samples.noise(36), 0, 1.2345, 0.004, 13);
    add_red_noise(samples, 37, 0.02F);
    const std::vector<Peak> peaks = fast_folds(samples);
    REQUIRE(!peaks.empty());
    CHECK(1 / peaks[0].frequency == doctest::Approx(1.2345).epsilon(1e-3));

    Samples tone(series_length, 1, 1, 1);
    add_tone(tone.noise(38), 0, 49, 0.3);
    CHECK(!fast_folds(tone, "threshold: 0").empty());
    CHECK(fast_folds(tone, "threshold: 2, zap: [2.99 Hz]").empty());
}

TEST_CASE("ffa names what is wrong with its input, and is empty for too short a recording") {
    const Samples samples(series_length, 1, 1, 1);
    CHECK_CONTAINS(error_of([&] { run_pipeline("stages: [{use: ffa}]", samples); }), "must follow `dedisperse`");
    CHECK_CONTAINS(error_of([&] { fast_folds(samples, "period_min: 2, period_max: 1"); }), "less than period_max");
    CHECK(fast_folds(samples, "period_min: 3").empty());
}

}  // namespace skymill::test
