#include <doctest/doctest.h>

#include <cmath>
#include <fstream>

#include "core/file.h"
#include "support/files.h"
#include "support/sky.h"

namespace skymill::test {

TEST_CASE("FRB 180417 is the only believed row, from each of its files" * doctest::skip(no_recordings())) {
    std::vector<double> snrs;
    for (const std::string name :
         {"sigproc/your_28.fil", "bl_hdf5/converted_blimpy_frb180417_u8.h5", "psrfits/your_28.fits"}) {
        const Table bursts = believed(run_pipeline("bursts", recording(name)).tables.at("bursts"));
        INFO(name, listing(bursts));
        REQUIRE(bursts.rows() == 1);
        CHECK(std::abs(bursts.column("dm")[0] - 475) <= 5);
        CHECK(std::abs(bursts.column("time")[0] - 2.03) < 0.005);
        snrs.push_back(bursts.column("snr")[0]);
        CHECK(snrs.back() >= 14);
        CHECK(std::abs(snrs.back() / snrs[0] - 1) < 0.02);
    }
}

TEST_CASE("FRB 121102 is measured in its own part of the band, at full resolution" * doctest::skip(no_recordings())) {
    const Table bursts = believed(run_pipeline("bursts", recording("sigproc/frb121102.fil")).tables.at("bursts"));
    INFO(listing(bursts));
    REQUIRE(bursts.rows() == 1);
    CHECK(std::abs(bursts.column("dm")[0] - 565.3) < 3);
    CHECK(std::abs(bursts.column("time")[0] - 2) < 0.01);
    CHECK(bursts.column("snr")[0] > 16);
    CHECK(bursts.column("width")[0] < 0.007);
    CHECK(std::abs(bursts.column("band_low")[0] - 1387) < 30);
    CHECK(std::abs(bursts.column("band_high")[0] - 1575) < 30);
}

TEST_CASE("a bright pulsar in noise of under one count gives its pulses and no others" *
          doctest::skip(no_recordings())) {
    // The second half of the recording has its band reversed.
    const std::string whole = read_text_file(recording("sigproc/bright_pulsar.fil"));
    const TemporaryFolder folder;
    std::ofstream(folder / "half.raw", std::ios::binary) << whole.substr(whole.size() - 8192UL * 128, 4096UL * 128);
    const Table bursts = believed(
        run_pipeline("bursts", folder / "half.raw",
                     {.sets = {"input.format=raw", "input.type=uint8", "input.channels=128", "input.tsamp=1.572864ms",
                               "input.fch1=1500", "input.foff=-3.90625", "dm_max=300"}})
            .tables.at("bursts"));
    INFO(listing(bursts));
    Count whole_pulses = 0;
    // The last pulse is cut short.
    for (Count row = 0; row < bursts.rows(); ++row) {
        if (bursts.column("time")[row] > 6.3) continue;
        ++whole_pulses;
        CHECK(std::abs(bursts.column("dm")[row] - 26.8) < 3);
    }
    CHECK(whole_pulses == 9);
}

}  // namespace skymill::test
