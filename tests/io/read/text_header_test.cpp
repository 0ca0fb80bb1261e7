#include "io/read/reading.h"

namespace skymill::test {
namespace {

std::string ramp(Count count) {
    std::string bytes;
    for (Count i = 0; i < count; ++i) bytes += bytes_of(static_cast<float>(i));
    return bytes;
}

std::string bsa_header(const std::string& start, const std::string& bands = "109.207 109.622 110.042") {
    return "numpar 9\nsource\tsky\n" + start + "modulus 1 2\ntresolution 99.9424\nnpoints 12\nnbands 3\nfbands " +
           bands + "\n";
}

TEST_CASE("BSA beams are read without the whole-band channel") {
    const TemporaryFolder folder;
    const std::string header = bsa_header("date_begin 02.03.2015 UTC 01.03.2015\ntime_begin 1:00:00 UTC 21:00:00\n");
    const auto reader = open_recording(save(folder, "a.pnt", header + ramp(10 * 16 * 4)));
    check_recording(*reader, {10, 16, 1, 3}, [](Count t, Count b, Count, Count c) { return (t * 16 + b) * 4 + c; });
    CHECK_CONTAINS(warnings_of(*reader), "npoints says 12, but the file holds 10");
    CHECK(reader->info().axes[time_axis].step == doctest::Approx(0.0999424).epsilon(1e-12));
    CHECK(reader->info().axes[channel_axis].coordinates() == std::vector{109.207, 109.622, 110.042});
    CHECK(reader->info().observation.mjd_at(0) == 57082.875);

    const std::string local = "date_begin 02.03.2015\r\ntime_begin 1:00:00\r\n";
    const auto longer = open_recording(save(folder, "b", bsa_header(local) + ramp(13 * 16 * 4)));
    CHECK(longer->info().observation.mjd_at(0) == 57082.875);
    CHECK(longer->info().rows() == 12);
    CHECK_CONTAINS(refusal(save(folder, "c.pnt", bsa_header(local, "109.2"))), "fbands lists 1");
    CHECK_CONTAINS(refusal(save(folder, "c.pnt", header.substr(0, 40))), "truncated");
}

TEST_CASE("PRESTO breaks and padding are missing") {
    const TemporaryFolder folder;
    const std::string path = save(folder, "a.b.dat", ramp(20));
    CHECK_CONTAINS(refusal(path), "a.b.inf");
    save(folder, "a.b.inf",
         " J2000 Declination     (dd:mm:ss.ssss)  =  -00:30:00.0000\r\n"
         " Barycentered?           (1=yes, 0=no)  =  1\r\n"
         " Number of bins in the time series      =  20\r\n"
         " Width of each time series bin (sec)    =  6.4e-05\r\n"
         " On/Off bin pair #  1                   =  0          , 4\r\n"
         " On/Off bin pair #  2                   =  8          , 14\r\n"
         " On/Off bin pair #  3                   =  19         , 19\r\n"
         " Dispersion measure (cm-3 pc)           =  42.5\r\n"
         " Central freq of low channel (Mhz)      =  1200\r\n"
         " Total bandwidth (MHz)                  =  32\r\n"
         " Number of channels                     =  64\r\n"
         " Channel bandwidth (MHz)                =  0.5\r\n"
         " Any additional notes:\r\n"
         "    Dispersion measure = 1\r\n");
    const auto reader = open_recording(path);
    check_recording(*reader, {20, 1, 1, 1}, [](Count t, Count, Count, Count) {
        return t < 5 || (t >= 8 && t < 15) ? static_cast<double>(t) : missing;
    });
    const Observation& observation = reader->info().observation;
    CHECK(observation.declination_degrees == -0.5);
    CHECK(observation.barycentric);
    CHECK(observation.dedispersed_at == 42.5);
    CHECK(observation.summed_band.value_or(Observation::Band{}).highest == 1231.5);
    CHECK(reader->info().axes[channel_axis].at(0) == 1231.5);
    CHECK_CONTAINS(warnings_of(*open_recording(save(folder, "a.b.dat", ramp(18)))),
                   "says 20 samples, but the file holds 18");
    check_recording(*open_recording(save(folder, "a.b.dat", ramp(26))), {26, 1, 1, 1},
                    [](Count t, Count, Count, Count) {
                        return t < 5 || (t >= 8 && t < 15) || t >= 20 ? static_cast<double>(t) : missing;
                    });
}

}  // namespace
}  // namespace skymill::test
