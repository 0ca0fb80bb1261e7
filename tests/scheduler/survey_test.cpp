#include <doctest/doctest.h>

#include <cmath>

#include "support/files.h"
#include "support/pipeline.h"

namespace skymill::test {
namespace {

void check_top_peaks(const Results& results, Count beam, double fundamental, Count count) {
    const Axis& bins = results["spectrum"].info.axis("bin");
    for (Count rank = 0; rank < count; ++rank) {
        const double frequency = bins.at(std::lround(results["peaks/index"].at({beam, 0, rank})));
        INFO("rank ", rank, " is at ", frequency, " Hz");
        CHECK(frequency > fundamental / 2);
        CHECK(std::abs(std::remainder(frequency, fundamental)) <= bins.step);
    }
}

TEST_CASE("the survey of the sample finds its pulsar") {
    check_top_peaks(run_pipeline("survey", source_file("data/sample.h5")), 2, 1.3995, 4);
}

TEST_CASE("the survey of J1807-0847 ranks its harmonics first" * doctest::skip(no_recordings())) {
    check_top_peaks(run_pipeline("survey", recording("bl_hdf5/converted_J1807-0847.h5"), {.sets = {"length=16384"}}), 0,
                    6.108, 8);
}

}  // namespace
}  // namespace skymill::test
