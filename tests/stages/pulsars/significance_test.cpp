#include "stages/pulsars/significance.h"

#include <doctest/doctest.h>

#include <cmath>
#include <initializer_list>

namespace skymill {
namespace {

/// The Poisson sum that the tail is for a whole shape.
double log_tail_by_sum(int shape, double sum) {
    long double term = 1;
    long double total = 0;
    for (int j = 1; j <= shape; ++j) {
        total += term;
        term *= sum / j;
    }
    return static_cast<double>(std::log(total) - sum);
}

}  // namespace

TEST_CASE("the gamma tail equals the Poisson sum") {
    for (const int shape : {1, 2, 16, 100, 3200}) {
        for (const double sigmas : {-0.5, 0.0, 1.0, 7.0, 50.0}) {
            const double sum = shape + sigmas * std::sqrt(shape);
            CHECK(log_gamma_tail(shape, sum) == doctest::Approx(log_tail_by_sum(shape, sum)).epsilon(1e-9));
        }
    }
}

TEST_CASE("sigma counts the trials as PRESTO does") {
    CHECK(Significance{1, 1e6}.sigma(30, 1) == doctest::Approx(5.212).epsilon(2e-4));
    CHECK(Significance{1, 125000}.sigma(60, 8) == doctest::Approx(7.087).epsilon(2e-4));
    // Noise gives 1e6 / e^5 such peaks, which is e^9.509 / 2.
    CHECK(Significance{1, 1e6}.sigma(5, 1) == doctest::Approx(-9.509).epsilon(1e-4));
    CHECK(Significance{1, 1e6}.power_for(-3, 4) == doctest::Approx(gamma_quantile(4, 3 - std::log(2e6))));
}

TEST_CASE("sigma stays finite and rising for the brightest sources, and power_for undoes it") {
    const Significance noise{320, 1e7};
    double last = 0;
    for (const double sigma : {0.5, 4.0, 29.0, 31.0, 900.0, 1e5}) {
        const double power = noise.power_for(sigma, 16);
        CHECK(power > last);
        CHECK(noise.sigma(power, 16) == doctest::Approx(sigma).epsilon(1e-5));
        last = power;
    }
    CHECK(std::isfinite(noise.sigma(1e31, 16)));
}

}  // namespace skymill
