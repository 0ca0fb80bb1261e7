#include <filesystem>

#include "io/read/joined.h"
#include "io/read/reading.h"

namespace skymill::test {
namespace {

std::string basics(Count bits, Count channels, Count pols = 1, double top = 1500) {
    return sigproc_fields(
        {{"nchans", channels}, {"nbits", bits}, {"nifs", pols}, {"tsamp", 0.001}, {"fch1", top}, {"foff", -2.0}});
}

TEST_CASE("SIGPROC samples are exact at every width, also where rows do not fill bytes") {
    const TemporaryFolder folder;
    for (const int bits : {1, 2, 4, 8, 16, 32}) {
        for (const Count channels : {1, 7, 16}) {
            CAPTURE(bits);
            CAPTURE(channels);
            const Count pols = channels == 7 ? 3 : 1;
            const auto value = [&](Count i) { return scrambled(i, Count{1} << std::min(bits, 20)); };
            const auto code = [&](Count i) -> Count {
                return bits < 32 ? value(i) : std::bit_cast<std::uint32_t>(static_cast<float>(value(i)));
            };
            const auto reader = open_recording(
                save(folder, "a.fil",
                     sigproc_header(basics(bits, channels, pols)) + packed(40 * pols * channels, bits, code)));
            check_recording(*reader, {40, 1, pols, channels},
                            [&](Count t, Count, Count p, Count c) { return value((t * pols + p) * channels + c); });
            CHECK(warnings_of(*reader).empty());
        }
    }
    const auto reader = open_recording(save(folder, "no extension", sigproc_header(basics(2, 4)) + "\xE4"));
    CHECK(values_of(*reader, whole(*reader)) == std::vector<double>{0, 1, 2, 3});
}

TEST_CASE("the one-byte signed key keeps negative values") {
    const TemporaryFolder folder;
    const std::string header = sigproc_header(sigproc_text("signed") + '\1' + basics(8, 2));
    const auto reader =
        open_recording(save(folder, "a.fil", header + packed(2048, 8, [](Count i) { return i % 256 - 128; })));
    check_recording(*reader, {1024, 1, 1, 2}, [](Count t, Count, Count, Count c) { return (2 * t + c) % 256 - 128; });
    const auto wide = open_recording(
        save(folder, "a.fil", sigproc_header(sigproc_text("signed") + '\1' + basics(16, 1)) + "\xFE\xFF"));
    CHECK(values_of(*wide, whole(*wide)) == std::vector<double>{-2});
}

TEST_CASE("a negative signed key means signed, and at +1 the samples decide") {
    const TemporaryFolder folder;
    const auto noise = [](Count i) {
        return scrambled(3 * i, 21) + scrambled(3 * i + 1, 21) + scrambled(3 * i + 2, 21) - 30;
    };
    const auto check = [&](char flag, int bits, const std::function<Count(Count)>& value,
                           const InputOptions& options = {}) {
        const std::string header = sigproc_header(sigproc_text("signed") + flag + basics(bits, 2));
        const auto reader = open_recording(save(folder, "a.fil", header + packed(4000, bits, value)), options);
        check_recording(*reader, {2000, 1, 1, 2}, [&](Count t, Count, Count, Count c) { return value(2 * t + c); });
        CHECK(warnings_of(*reader).empty());
    };
    for (const int bits : {8, 16}) {
        check('\1', bits, noise);
        check('\1', bits, [&](Count i) { return noise(i) + (Count{1} << (bits - 1)); });
        check('\xFF', bits, [&](Count i) { return noise(i) - 60; });
        check('\0', bits, [&](Count i) { return noise(i) + 220; });
    }
    // A faint level, with samples that are clipped at either end.
    check('\1', 8, [&](Count i) { return i % 9 == 0 ? 255 : i % 9 == 1 ? 0 : noise(i) + 35; });
    check('\1', 8, [](Count i) { return i % 256; }, {{"type", "uint8"}});
    CHECK_CONTAINS(warnings_of(*open_recording(folder / "a.fil")), "input.type=uint8");
    CHECK_CONTAINS(refusal(folder / "a.fil", {{"type", "int16"}}), "nbits is 8");
}

TEST_CASE("SIGPROC profiles and Fourier spectra are not taken for samples") {
    const TemporaryFolder folder;
    for (const Count type : {3, 4, 5}) {
        const std::string header = sigproc_header(basics(8, 2) + sigproc_fields({{"data_type", type}}));
        CHECK_CONTAINS(refusal(save(folder, "a.fil", header + "abcd")), "data_type is " + std::to_string(type));
    }
}

TEST_CASE("an unknown key is passed over where the rest parses one way only") {
    const TemporaryFolder folder;
    for (const Value& value : {Value(Count{6}), Value(2.5), Value("text"), Value("two words")}) {
        const std::string unknown = sigproc_fields({{"novel", value}, {"another", value}});
        const auto reader = open_recording(save(folder, "a.fil", sigproc_header(unknown + basics(8, 2)) + "\1\2\3\4"));
        CHECK(values_of(*reader, whole(*reader)) == std::vector<double>{1, 2, 3, 4});
        CHECK_CONTAINS(warnings_of(*reader), "novel, another");
    }
    CHECK_CONTAINS(refusal(save(folder, "b.fil",
                                sigproc_header(sigproc_text("novel") + "abc" + basics(8, 2)) + std::string(5000, 'x'))),
                   "byte 16: the SIGPROC header has the unknown key 'novel'");
    CHECK_CONTAINS(refusal(save(folder, "c.fil", sigproc_header(sigproc_fields({{"novel", "signed"}}) + basics(8, 2)))),
                   "byte 16");
}

TEST_CASE("a damaged SIGPROC header is refused with its offset") {
    const TemporaryFolder folder;
    const std::string open = sigproc_text("HEADER_START") + basics(8, 2);
    CHECK_CONTAINS(refusal(save(folder, "a.fil", open + std::string(9000, '\x80'))),
                   "byte " + std::to_string(open.size()));
    const std::string header = sigproc_header(basics(8, 2));
    for (std::size_t size = 16; size < header.size(); size += 5) {
        CHECK_CONTAINS(refusal(save(folder, "a.fil", header.substr(0, size))), "before HEADER_END");
    }
    CHECK_CONTAINS(refusal(save(folder, "a.fil", sigproc_header(basics(3, 2)))), "nbits is 3");
    CHECK_CONTAINS(refusal(save(folder, "a.fil", sigproc_header(basics(8, 0)))), "0 channels");
    CHECK_CONTAINS(refusal(save(folder, "a.fil", sigproc_header(basics(8, -4)))), "nchans");
    CHECK_CONTAINS(refusal(save(folder, "a.fil", sigproc_header(basics(8, 2000000000)))), "limits");
    std::string endless = open;
    while (endless.size() < 17 << 20) endless += sigproc_fields({{"rawdatafile", std::string(4000, 'x')}});
    CHECK_CONTAINS(refusal(save(folder, "a.fil", endless)), "limit of 16.0 MiB");
}

TEST_CASE("the length comes from the file, not from nsamples") {
    const TemporaryFolder folder;
    const auto stating = [](Count samples) { return sigproc_fields({{"nsamples", samples}}); };
    const auto reader =
        open_recording(save(folder, "a.fil", sigproc_header(stating(1000) + basics(8, 4)) + std::string(3602, 'x')));
    CHECK(reader->info().rows() == 900);
    CHECK_CONTAINS(warnings_of(*reader), "nsamples says 1000, but the file holds 900");
    CHECK_CONTAINS(warnings_of(*reader), "mid-sample");
    CHECK(open_recording(save(folder, "b.fil", sigproc_header(stating(3) + basics(4, 1)) + "xx"))->info().rows() == 3);
}

TEST_CASE("a channel table gives the frequencies, and a southern position keeps its sign") {
    const TemporaryFolder folder;
    std::string fields = sigproc_text("FREQUENCY_START");
    const std::vector<double> table{1500, 1499, 1450, 1449};
    for (const double frequency : table) fields += sigproc_fields({{"fchannel", frequency}});
    fields +=
        sigproc_text("FREQUENCY_END") +
        sigproc_fields({{"nbits", Count{8}}, {"src_dej", -3000.0}, {"src_raj", 123000.0}, {"telescope_id", Count{4}}});
    const std::string path = save(folder, "a.fil", sigproc_header(fields));
    const RecordingInfo info = open_recording(path)->info();
    CHECK(info.axes[channel_axis].coordinates() == table);
    CHECK(info.observation.channel_width == -1);
    CHECK(info.observation.declination_degrees == -0.5);
    CHECK(info.observation.right_ascension_hours == 12.5);
    CHECK(info.observation.telescope == "Parkes");
    CHECK(open_recording(path, {{"fch1", "1.6 GHz"}})->info().axes[channel_axis].at(2) == 1550);
}

TEST_CASE("four products with no stated kind are not taken for total intensity") {
    const TemporaryFolder folder;
    const std::string path = save(folder, "a.fil", sigproc_header(basics(8, 2, 4)));
    CHECK(open_recording(path)->info().observation.polarisations == Polarisations::unknown);
    CHECK(open_recording(path, {{"pol_type", "aabbcrci"}})->info().observation.polarisations ==
          Polarisations::two_hands);
    CHECK(open_recording(path, {{"pol_type", "IQUV"}})->info().observation.polarisations == Polarisations::total_first);
}

TEST_CASE("the IF axis holds beams where nbeams equals nifs, unless the user says otherwise") {
    const TemporaryFolder folder;
    const auto shape = [&](Count beams, const InputOptions& options) {
        const std::string header = sigproc_header(basics(8, 2, 4) + sigproc_fields({{"nbeams", beams}}));
        return shape_of(*open_recording(save(folder, "a.fil", header + "12345678"), options));
    };
    CHECK(shape(4, {}) == std::vector<Count>{1, 4, 1, 2});
    CHECK(shape(13, {}) == std::vector<Count>{1, 1, 4, 2});
    CHECK(shape(4, {{"axes", "time,pol,channel"}}) == std::vector<Count>{1, 1, 4, 2});
    CHECK(shape(1, {{"axes", "time,beam,channel"}}) == std::vector<Count>{1, 4, 1, 2});
    CHECK_CONTAINS(refusal(folder / "a.fil", {{"axes", "channel,time"}}), "time,beam,channel");
}

TEST_CASE("impossible times, frequencies and positions are unknown, with a warning") {
    const TemporaryFolder folder;
    const std::string wild = sigproc_fields({{"tsamp", 1e300}, {"foff", 1e308}, {"src_dej", 1e200}, {"tstart", -1e99}});
    const auto reader = open_recording(save(folder, "a.fil", sigproc_header(basics(8, 3) + wild)));
    const RecordingInfo& info = reader->info();
    CHECK(info.axes[time_axis].unit.empty());
    CHECK(info.axes[channel_axis].coordinates() == std::vector<double>{0, 1, 2});
    CHECK(!info.observation.declination_degrees);
    CHECK(!info.observation.start);
    CHECK(info.warnings.size() == 4);
}

TEST_CASE("a late signal in a sparse file of more than 2^31 samples has its right time") {
    const TemporaryFolder folder;
    const std::string header = sigproc_header(basics(8, 1));
    const Count late = (Count{1} << 32) + 5;
    File::create(folder / "a.fil").write(header);
    std::filesystem::resize_file(folder / "a.fil", header.size() + late);
    REQUIRE(run_shell("printf '\\x07\\x00' >> " + shell_word(folder / "a.fil")).status == 0);
    const auto reader = open_recording(folder / "a.fil");
    CHECK(reader->info().rows() == late + 2);
    CHECK(values_of(*reader, {{late - 1, 3}, {0, 1}, {0, 1}, {0, 1}}) == std::vector<double>{0, 7, 0});
    CHECK(reader->info().axes[time_axis].at(late) == doctest::Approx(4294967.301).epsilon(1e-14));
}

TEST_CASE("a narrow box of huge rows reads little of them") {
    const TemporaryFolder folder;
    const Count channels = Count{1} << 30;
    const std::string header = sigproc_header(basics(32, channels));
    const File file = File::create(folder / "a.fil");
    file.write(header);
    for (Count row = 0; row < 100; ++row) {
        const std::vector<float> last{static_cast<float>(row)};
        file.write_at(std::ssize(header) + ((row + 1) * channels - 1) * 4, std::as_bytes(std::span(last)));
    }
    check_box(*open_recording(folder / "a.fil"), {{0, 100}, {0, 1}, {0, 1}, {channels - 3, 3}},
              [&](Count t, Count, Count, Count c) { return c == channels - 1 ? t : 0; });
}

TEST_CASE("a recording that shrinks while being read is an error") {
    const TemporaryFolder folder;
    const auto reader = open_recording(save(folder, "a.fil", sigproc_header(basics(8, 4)) + std::string(4000, 'x')));
    std::filesystem::resize_file(folder / "a.fil", 2000);
    CHECK_CONTAINS(error_of([&] { values_of(*reader, whole(*reader)); }), "shrank");
}

/// 21 samples of 3 channels at 4 bits, starting `start` samples after MJD 60000.
std::string piece(const TemporaryFolder& folder, const std::string& name, double start, double top = 1500) {
    const std::string fields = basics(4, 3, 1, top) + sigproc_fields({{"tstart", 60000 + start * 0.001 / 86400}});
    return save(folder, name, sigproc_header(fields) + packed(63, 4, [&](Count i) {
                                  return scrambled(std::llround(start) * 3 + i, 16);
                              }));
}

TEST_CASE("files are joined by time, with the gap missing and its rounding reported") {
    const TemporaryFolder folder;
    const auto reader = open_joined({piece(folder, "b.fil", 31.4), piece(folder, "a.fil", 0)});
    check_recording(*reader, {52, 1, 1, 3}, [](Count t, Count, Count, Count c) {
        return t >= 21 && t < 31 ? missing : static_cast<double>(scrambled(t * 3 + c, 16));
    });
    CHECK_CONTAINS(warnings_of(*reader), "10.40 samples after");
    CHECK(reader->info().observation.mjd_at(0) == 60000);
    CHECK(reader->info().files == std::vector{folder / "a.fil", folder / "b.fil"});
}

TEST_CASE("more files are joined than are held open") {
    const TemporaryFolder folder;
    std::vector<std::string> paths(30);
    for (int i = 0; i < 30; ++i) paths[i] = piece(folder, std::to_string(i) + ".fil", 21 * i);
    const auto reader = open_joined(paths, {{"tstart", "50000"}});
    check_recording(*reader, {630, 1, 1, 3}, [](Count t, Count, Count, Count c) { return scrambled(t * 3 + c, 16); });
    CHECK(warnings_of(*reader).empty());
    CHECK(reader->info().observation.mjd_at(0) == 50000);
}

TEST_CASE("overlaps, other bands and distant times are not joined") {
    const TemporaryFolder folder;
    const auto joining = [&](double start, double top) {
        return error_of([&] { open_joined({piece(folder, "a.fil", 0), piece(folder, "b.fil", start, top)}); });
    };
    CHECK_CONTAINS(joining(15, 1500), "starts 6.0 samples before");
    CHECK_CONTAINS(joining(0, 1500), "overlap");
    CHECK_CONTAINS(joining(21, 1400), "differ in band");
    CHECK_CONTAINS(joining(1e9, 1500), "not one observation");
}

}  // namespace
}  // namespace skymill::test
