#include "stages/pulsars/sifting.h"

#include <doctest/doctest.h>

#include <cmath>

namespace skymill {
namespace {

/// A peak in 100 s of data, with the same power in each harmonic.
Peak even_peak(double frequency, Count harmonics, float power, double dm = 50, double beam = 0) {
    Peak peak{.frequency = frequency, .dm = dm, .dm_step = 0.1, .beam = beam, .resolution = 0.01, .noise = {1, 1e7}};
    peak.powers.assign(harmonics, power);
    peak.sigma = peak.noise.sigma(peak.power(), peak.harmonics());
    return peak;
}

/// The peak of a fast fold of the same data.
Peak fold_peak(double frequency, double snr, double duty, double dm = 50) {
    return {
        .frequency = frequency, .sigma = snr - 3, .dm = dm, .dm_step = 2, .resolution = 0.01, .snr = snr, .duty = duty};
}

std::vector<double> frequencies_of(const std::vector<SiftedSource>& sources) {
    std::vector<double> frequencies;
    frequencies.reserve(sources.size());
    for (const SiftedSource& source : sources) frequencies.push_back(source.peak.frequency);
    return frequencies;
}

}  // namespace

TEST_CASE("one source is left of its DMs, harmonics and accelerations, and an unrelated one survives") {
    Peak accelerated = even_peak(7.0004, 8, 40);
    accelerated.acceleration = 300;
    const Sifted sifted =
        sift_peaks({even_peak(14, 8, 100), even_peak(7, 16, 90, 50.1), even_peak(7, 16, 100), accelerated,
                    even_peak(21, 4, 100), even_peak(161, 1, 90), even_peak(11.313, 2, 40)},
                   {});
    REQUIRE(frequencies_of(sifted.sources) == std::vector{7, 11.313});
    CHECK(sifted.sources[0].peak.dm == 50);
    CHECK(sifted.sources[0].dm_hits == 2);
}

TEST_CASE("the fundamental is taken where a harmonic is stronger by chance, but not an empty subharmonic") {
    CHECK(frequencies_of(sift_peaks({even_peak(6, 16, 31), even_peak(3, 16, 30)}, {}).sources) == std::vector{3.0});
    Peak half = even_peak(3, 16, 60);
    for (Count i = 0; i < 16; i += 2) half.powers[i] = 1;
    CHECK(frequencies_of(sift_peaks({even_peak(6, 8, 60), half}, {}).sources) == std::vector{6.0});
}

TEST_CASE("a source near a harmonic of a brighter one is listed once, with its own frequency and sigma") {
    const Peak faint = even_peak(8.04, 16, 20);
    // Its first harmonic is the fourth of the bright source, and its even ones are those of the faint.
    Peak borrowing = even_peak(4.02, 16, 2);
    for (Count i = 1; i < 16; i += 2) borrowing.powers[i] = 20;
    borrowing.powers[0] = 200;
    borrowing.sigma = borrowing.noise.sigma(borrowing.power(), 16);
    REQUIRE(borrowing.sigma > faint.sigma);
    const Sifted sifted = sift_peaks({even_peak(1, 16, 300), faint, borrowing, even_peak(16.08, 8, 20)}, {});
    REQUIRE(frequencies_of(sifted.sources) == std::vector{1, 8.04});
    CHECK(sifted.sources[1].peak.sigma == doctest::Approx(faint.noise.sigma(15 * 20, 15)));
}

TEST_CASE("a harmonic that is aliased is no source") {
    Peak alias = even_peak(1000 - 11 * 67, 1, 200);
    CHECK(sift_peaks({even_peak(67, 4, 5000), alias}, {}).sources.size() == 2);
    alias.sampling = 1000;
    CHECK(sift_peaks({even_peak(67, 4, 5000), alias}, {}).sources.size() == 1);
}

TEST_CASE("undispersed sources, and those of a single DM trial, are set aside") {
    const Sifted sifted = sift_peaks({even_peak(50, 4, 100, 0), even_peak(50, 4, 60, 3), even_peak(3.217, 4, 30),
                                      even_peak(7.71, 4, 30), even_peak(7.71, 4, 12, 50.1)},
                                     {.least_dm = 2, .least_hits = 2, .sweep = 1e-3});
    CHECK(frequencies_of(sifted.sources) == std::vector{7.71});
    CHECK(frequencies_of(sifted.undispersed) == std::vector{50.0});
    CHECK(frequencies_of(sifted.in_too_few_trials) == std::vector{3.217});
}

TEST_CASE("a source whose DM cannot be told from 0 is kept") {
    const SiftRules rules{.least_dm = 2, .sweep = 1e-4};
    CHECK(sift_peaks({even_peak(0.6, 8, 30, 0)}, rules).sources.size() == 1);
    CHECK(sift_peaks({even_peak(60, 8, 30, 0)}, rules).undispersed.size() == 1);
}

TEST_CASE("a family of harmonics explains only peaks at its own DM") {
    const auto count = [](double dm) {
        return sift_peaks({even_peak(10, 16, 300, 0), even_peak(150, 2, 80, dm)}, {.sweep = 1e-3}).sources.size();
    };
    CHECK(count(1) == 1);
    CHECK(count(70) == 2);
}

TEST_CASE("the sidebands of a source that nulls are no sources, but a line on one side is") {
    const Peak source = even_peak(5, 8, 300);
    CHECK(sift_peaks({source, even_peak(5.4, 1, 60), even_peak(4.6, 1, 55)}, {}).sources.size() == 1);
    CHECK(sift_peaks({source, even_peak(5.4, 1, 60)}, {}).sources.size() == 2);
}

TEST_CASE("a fast fold explains the ratios of its period and the Fourier peaks of its harmonics, and nothing else") {
    const Sifted sifted = sift_peaks({fold_peak(0.1, 40, 0.005), fold_peak(0.2, 28, 0.01), fold_peak(0.15, 16, 0.007),
                                      fold_peak(0.1237, 12, 0.01), even_peak(0.7, 16, 7.5)},
                                     {.sweep = 1e-3});
    CHECK(frequencies_of(sifted.sources) == std::vector{0.1, 0.1237});
    CHECK(as_candidates(sifted.sources)[0].method == search_method::ffa);
}

TEST_CASE("a source that both searches find is one row, with the better sigma and the fold's period") {
    const Peak sum = even_peak(2.0002, 8, 30);
    const auto rows = as_candidates(sift_peaks({sum, fold_peak(2.0001, 12, 0.05)}, {}).sources);
    REQUIRE(rows.size() == 1);
    CHECK(rows[0].method == search_method::fourier);
    CHECK(rows[0].sigma == sum.sigma);
    CHECK(rows[0].frequency == 2.0001);
}

TEST_CASE("a source in several beams is one row, in its best beam") {
    const Sifted sifted =
        sift_peaks({even_peak(7, 4, 30, 50, 1), even_peak(7, 4, 90, 50, 2), even_peak(14, 4, 20, 50, 5)}, {});
    REQUIRE(sifted.sources.size() == 2);
    CHECK(sifted.sources[0].peak.beam == 2);
    CHECK(sifted.sources[0].beams == 2);
    CHECK(sifted.sources[1].peak.beam == 5);
}

}  // namespace skymill
