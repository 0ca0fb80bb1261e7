#include "io/read/hdf5_files.h"

namespace skymill::test {
namespace {

TEST_CASE("a LOFAR beam has its frequencies, and a cross term is no total intensity") {
    const TemporaryFolder folder;
    const std::string beam = "SUB_ARRAY_POINTING_002/BEAM_017";
    {
        const Hdf5Maker maker(folder / "a.h5");
        maker.add(beam + "/STOKES_2", H5T_IEEE_F32LE, {9, 3}, external("a.raw"));
        maker.add(beam + "/COORDINATES/COORDINATE_1/unused", H5T_IEEE_F32LE, {1});
        maker.annotate("/", {{"TELESCOPE", "LOFAR"}, {"FILETYPE", "bf"}});
        maker.annotate(beam,
                       {{"SAMPLING_TIME", 0.25}, {"CHANNEL_WIDTH", 2e5}, {"POINT_RA", 30.0}, {"POINT_DEC", -0.5}});
        maker.annotate(beam + "/STOKES_2", {{"STOKES_COMPONENT", "U"}});
        maker.annotate(beam + "/COORDINATES/COORDINATE_1", "AXIS_VALUES_WORLD", {120e6, 120.5e6, 140e6});
    }
    save(folder, "a.raw", floats(0, 27));
    const auto reader = open_recording(folder / "a.h5");
    check_recording(*reader, {9, 1, 1, 3}, [](Count t, Count, Count, Count c) { return stored_value(t * 3 + c); });
    const RecordingInfo& info = reader->info();
    CHECK(info.axes[channel_axis].coordinates() == std::vector<double>{120, 120.5, 140});
    CHECK(info.axes[time_axis].step == 0.25);
    CHECK(info.observation.channel_width == 0.2);
    CHECK(info.observation.right_ascension_hours == 2);
    CHECK(info.observation.polarisations == Polarisations::no_total);
}

TEST_CASE("folded and quantised LOFAR beams are refused") {
    const TemporaryFolder folder;
    for (const Count folded : {0, 1}) {
        {
            const Hdf5Maker maker(folder / "a.h5");
            maker.add("SUB_ARRAY_POINTING_000/BEAM_000/STOKES_0", folded == 1 ? H5T_IEEE_F32LE : H5T_STD_I8LE, {9, 3});
            maker.annotate("/", {{"TELESCOPE", "LOFAR"}, {"FILETYPE", "bf"}});
            maker.annotate("SUB_ARRAY_POINTING_000/BEAM_000", {{"FOLDED_DATA", folded}});
        }
        CHECK_CONTAINS(refusal(folder / "a.h5"), folded == 1 ? "FOLDED_DATA" : "quantised");
    }
}

TEST_CASE("LOFAR dipoles are lined up, and flagged samples are missing") {
    const TemporaryFolder folder;
    {
        const Hdf5Maker maker(folder / "a.h5");
        maker.annotate("/", {{"TELESCOPE", "LOFAR"}, {"FILETYPE", "tbb"}});
        for (const Count dipole : {0, 1}) {
            const std::string name = "STATION_X/DIPOLE_" + std::to_string(dipole);
            fill(maker.add(name, H5T_STD_I16LE, {40}), [&](Count i) { return stored_value(i + 40 * dipole); });
            maker.annotate(name, {{"SAMPLE_FREQUENCY", 200.0},
                                  {"NYQUIST_ZONE", Count{2}},
                                  {"TIME", Count{86400}},
                                  {"SAMPLE_NUMBER", 5 - 5 * dipole}});
        }
        maker.annotate("STATION_X/DIPOLE_0", "FLAG_OFFSETS", {10, 12});
    }
    const auto stored = [](Count t, Count b, Count, Count) {
        return t < 0 || t >= 40 || (b == 0 && t / 2 == 5) ? missing : stored_value(t + 40 * b);
    };
    const auto reader = open_recording(folder / "a.h5", {{"align", "false"}});
    check_recording(*reader, {40, 2, 1, 1}, stored);
    CHECK_CONTAINS(warnings_of(*reader), "5 samples apart");
    CHECK(reader->info().axes[channel_axis].at(0) == 150);
    CHECK(reader->info().observation.channel_width == -100);
    const auto aligned = open_recording(folder / "a.h5");
    check_recording(*aligned, {45, 2, 1, 1},
                    [&](Count t, Count b, Count p, Count c) { return stored(b == 0 ? t - 5 : t, b, p, c); });
    CHECK(aligned->info().observation.mjd_at(0) == 40588);
}

}  // namespace
}  // namespace skymill::test
