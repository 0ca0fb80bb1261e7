#include <doctest/doctest.h>

#include "stages/voltages/signals.h"
#include "support/program.h"

namespace skymill::test {
namespace {

Output detected(const Samples& samples, const std::string& parameters, Count block = 0) {
    return run_pipeline(chain("{id: out, use: stokes, " + parameters + "}"), samples, {.block = block})["out"];
}

TEST_CASE("Stokes parameters of one pair, by hand") {
    // A = 1 + 2i and B = 3 - i: |A|^2 = 5, |B|^2 = 10 and A* B = 1 - 7i.
    Samples samples = voltages(1, 1, 2, 1, true);
    samples.values = {1, 2, 3, -1};
    CHECK(detected(samples, "products: I").values == std::vector<double>{15});
    CHECK(detected(samples, "products: IQUV").values == std::vector<double>{15, -5, 2, -14});
    CHECK(detected(samples, "products: IQUV, feed: circular").values == std::vector<double>{15, 2, -14, -5});
    CHECK(detected(samples, "products: AABB").values == std::vector<double>{5, 10});
    CHECK(detected(samples, "products: AABBCRCI").values == std::vector<double>{5, 10, 1, -7});
    CHECK(detected(samples, "products: IQUV").info.axis("pol").labels == std::vector<std::string>{"I", "Q", "U", "V"});
}

TEST_CASE("a reversed band gives the same polarisation of the same sky") {
    const Samples upper = voltages(7, 1, 2, 1, true).noise(1);
    Samples lower = voltages(7, 1, 2, 1, true, true).noise(1);
    for (std::size_t i = 1; i < lower.values.size(); i += 2) lower.values[i] *= -1;
    for (const char* parameters : {"products: IQUV", "products: IQUV, feed: circular", "products: AABBCRCI"}) {
        CHECK(relative_rms(detected(lower, parameters).values, detected(upper, parameters).values) < 1e-6);
    }
}

TEST_CASE("stokes agrees with its twin, and a missing voltage makes only its own products missing") {
    for (const Count channels : {1, 13, 255, 257}) {
        Samples samples = voltages(5, 2, 2, channels, true).noise(2);
        samples.at(3, 1, 1, 0) = NAN;
        std::vector<double> expected(channels * 5 * 2 * 4);
        for (Count i = 0; i < channels * 5 * 2; ++i) {
            const Count line = i / channels;
            const auto a = sample_at(samples, line / 2, {line % 2, 0, i % channels});
            const auto b = sample_at(samples, line / 2, {line % 2, 1, i % channels});
            const auto mixed = std::conj(a) * b;
            const std::array products{std::norm(a), std::norm(b), mixed.real(), mixed.imag()};
            for (Count p = 0; p < 4; ++p) expected[(line * 4 + p) * channels + i % channels] = products.at(p);
        }
        for (const Count block : {0, 2}) {
            CHECK(relative_rms(detected(samples, "products: AABBCRCI", block).values, expected) < 1e-6);
        }
    }
}

TEST_CASE("stokes gives the intensity of real samples, and refuses what it cannot do") {
    Samples real = voltages(1, 1, 2, 1, false);
    real.values = {3, -4};
    CHECK(detected(real, "products: I").values == std::vector<double>{25});
    CHECK_CONTAINS(error_of([&] { detected(real, "products: IQUV"); }), "put fft or pfb before it");
    CHECK_CONTAINS(error_of([] { detected(voltages(1, 1, 1, 1, true), "products: IQUV"); }), "needs 2 polarisations");
    CHECK_CONTAINS(error_of([] {
                       run_pipeline(chain("{use: fft, length: 64}, {use: power}, {id: out, use: stokes}"),
                                    voltages(64, 1, 2, 1, true));
                   }),
                   "already detected");
}

TEST_CASE("voltages are squared once, whichever stage did it") {
    Samples real = voltages(2, 1, 2, 1, false);
    real.values = {3, -4, 1, 2};
    const std::vector<double> squares{9, 16, 1, 4};
    CHECK(run_pipeline(chain("{id: out, use: detect}"), real)["out"].values == squares);
    CHECK(run_pipeline(chain("{use: power}, {id: out, use: detect}"), real)["out"].values == squares);
    CHECK(run_pipeline(chain("{use: detect}, {id: out, use: intensity}"), real)["out"].values ==
          std::vector<double>{25, 5});
    CHECK_CONTAINS(error_of([&] { run_pipeline(chain("{use: power}, {id: out, use: stokes}"), real); }),
                   "already detected");
}

}  // namespace
}  // namespace skymill::test
