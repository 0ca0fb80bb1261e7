#include "core/text.h"
#include "io/read/joined.h"
#include "io/read/voltage_files.h"

namespace skymill::test {
namespace {

TEST_CASE("headerless samples are read in each type") {
    const TemporaryFolder folder;
    const auto reading = [&](const std::string& type, const std::string& bytes) {
        const auto reader =
            open_recording(save(folder, "a.bin", "xyz" + bytes), {{"format", "raw"}, {"type", type}, {"offset", "3"}});
        return values_of(*reader, whole(*reader));
    };
    CHECK(reading("int24", packed(2, 24, [](Count i) { return i == 0 ? -8388608 : 70000; })) ==
          std::vector<double>{-8388608, 70000});
    CHECK(reading("cuint8", std::string("\0\xFF", 2)) == std::vector{-127.5, 127.5});
    CHECK(reading("uint8", std::string("\0\xFF", 2)) == std::vector<double>{0, 255});
    CHECK(reading("complex128", bytes_of(0.1) + bytes_of(-1e300)) == std::vector{0.1, -1e300});

    const auto reader =
        open_recording(save(folder, "a.bin", packed(30 * 48 + 1, 16, signed_byte)), {{"format", "raw"},
                                                                                     {"type", "cint16"},
                                                                                     {"beams", "3"},
                                                                                     {"pols", "2"},
                                                                                     {"channels", "4"},
                                                                                     {"sample_rate", "2 MHz"},
                                                                                     {"fch1", "100"}});
    check_recording(*reader, {30, 3, 2, 4},
                    [](Count t, Count b, Count p, Count c) { return signed_byte(((t * 3 + b) * 2 + p) * 8 + c); });
    CHECK(reader->info().axes[channel_axis].at(3) == doctest::Approx(106));
    CHECK(reader->info().observation.channel_width == doctest::Approx(2));
    CHECK_CONTAINS(warnings_of(*reader), "mid-sample");
}

double heap_value(Count t, Count /*beam*/, Count p, Count c) {
    return static_cast<double>(signed_byte((((t / 256 * 2 + p) * 3 + c / 2) * 256 + t % 256) * 2 + c % 2));
}

TEST_CASE("PSRDADA is read in each order, with its start and its reversed band") {
    const TemporaryFolder folder;
    const std::string samples = packed(768 * 12, 8, signed_byte);
    const auto reader = open_recording(
        save(folder, "a",
             dada_header("ORDER TPF\nUTC_START 2020-01-01-06:00:00\nOBS_OFFSET 518400000000\nDEC -00:30:00\n", 8192) +
                 samples));
    check_recording(*reader, {768, 1, 2, 3},
                    [](Count t, Count, Count p, Count c) { return signed_byte((t * 2 + p) * 6 + c); });
    CHECK(reader->info().axes[channel_axis].coordinates() == std::vector<double>{102, 100, 98});
    CHECK(reader->info().observation.channel_width == -2);
    CHECK(reader->info().observation.mjd_at(0) == 58849.5);
    CHECK(reader->info().observation.declination_degrees == -0.5);
    CHECK(warnings_of(*reader).empty());
    check_recording(
        *open_recording(save(folder, "b", dada_header("ORDER TFP\n", 512) + samples)), {768, 1, 2, 3},
        [](Count t, Count, Count p, Count c) { return signed_byte(((t * 3 + c / 2) * 2 + p) * 2 + c % 2); });
    check_recording(*open_recording(save(folder, "c", dada_header("INSTRUMENT MKBF\n") + samples)), {768, 1, 2, 3},
                    heap_value);
    CHECK_CONTAINS(warnings_of(*open_recording(folder / "c", {{"tsamp", "1 us"}})), "sampling spans 1 MHz");
    CHECK_CONTAINS(refusal(save(folder, "d.dada", "HDR_SIZE 99999999999\nNBIT 8\n")), "past the limit");
    CHECK_CONTAINS(refusal(save(folder, "d.dada", dada_header("").substr(0, 999))), "truncated");
}

TEST_CASE("every GUPPI block is read, the last too, and a lost one is missing") {
    const TemporaryFolder folder;
    for (const Guppi& guppi : {Guppi{8, false}, Guppi{8, true}, Guppi{4, true}, Guppi{16, false}}) {
        const auto truth = [&](Count t, Count, Count p, Count c) {
            return t >= 36 && t < 48 ? missing : static_cast<double>(guppi.code(t + 16, p, c));
        };
        const auto reader = open_recording(save(folder, "a.raw", guppi.block(1) + guppi.block(2) + guppi.block(4)));
        check_recording(*reader, {68, 1, 2, 3}, truth);
        CHECK(warnings_of(*reader).empty());
        CHECK(reader->info().axes[channel_axis].at(1) == doctest::Approx(4e6).epsilon(1e-15));
        CHECK(reader->info().observation.mjd_at(0) == 60000 + 16.0 / 86400);
        check_recording(*open_joined({folder / "a.raw", save(folder, "b.raw", guppi.block(5))}), {84, 1, 2, 3}, truth);
    }
    const Guppi guppi;
    CHECK_CONTAINS(warnings_of(*open_recording(save(folder, "a.raw", guppi.block(0) + guppi.block(1).substr(0, 1100)))),
                   "inside block 1");
    CHECK_CONTAINS(warnings_of(*open_recording(save(folder, "a.raw", guppi.block(0) + guppi.block(1).substr(0, 500)))),
                   "inside block 1");
    CHECK_CONTAINS(refusal(save(folder, "a.raw", guppi.block(0) + "\1" + guppi.block(1) + guppi.block(2))),
                   "block 1 has no header");
    CHECK_CONTAINS(refusal(save(folder, "a.raw", guppi.block(0) + Guppi{4}.block(1) + guppi.block(2))),
                   "BLOCSIZE changes");
}

TEST_CASE("a long GUPPI block is read whole") {
    const TemporaryFolder folder;
    const std::string header = cards({{"BLOCSIZE", "60000"}, {"OBSNCHAN", "3"}, {"NPOL", "4"}});
    check_recording(
        *open_recording(save(folder, "a.raw", header + packed(60000, 8, signed_byte))), {5000, 1, 2, 3},
        [](Count t, Count, Count p, Count c) { return signed_byte(((c / 2 * 5000 + t) * 2 + p) * 2 + c % 2); });
}

double vdif_value(Count t, Count thread, Count c) {
    constexpr std::array levels{-3.316505F, -1.0F, 1.0F, 3.316505F};
    return levels.at(scrambled((t * 2 + thread) * 2 + c, 4));
}

TEST_CASE("one damaged VDIF time stamp costs only its own frame") {
    const TemporaryFolder folder;
    for (const Count spoiled : {1000, 1500}) {
        std::string bytes;
        for (Count slot = 0; slot < 2000; ++slot) bytes += vdif_frame(slot, 0);
        bytes[spoiled * 40 + (spoiled == 1000 ? 2 : 0)] = spoiled == 1000 ? '\x7F' : '\0';
        check_recording(
            *open_recording(save(folder, "a.vdif", bytes)), {32000, 1, 1, 2},
            [&](Count t, Count, Count, Count c) { return t / 16 == spoiled ? missing : vdif_value(t, 0, c); });
    }
}

TEST_CASE("VDIF frames are placed by their time stamps; invalid and lost ones are missing") {
    const TemporaryFolder folder;
    const auto lost = [](Count slot, Count thread) { return (slot >= 20 && slot < 30) || (slot == 50 && thread == 1); };
    const auto invalid = [](Count slot, Count thread) {
        return slot == 4 || slot == 699 || (slot == 8 && thread == 0);
    };
    std::vector<std::string> frames;
    for (Count slot = 4; slot < 700; ++slot) {
        for (const Count thread : {1, 0}) {
            if (!lost(slot, thread)) frames.push_back(vdif_frame(slot, thread, invalid(slot, thread)));
        }
    }
    std::swap(frames[600], frames[640]);
    const std::string path = save(folder, "a.vdif", joined(frames, "") + "cut");
    const auto truth = [&](Count t, Count b, Count p, Count c) {
        return lost(t / 16 + 4, b + p) || invalid(t / 16 + 4, b + p) ? missing : vdif_value(t + 64, b + p, c);
    };
    const auto reader = open_recording(path);
    check_recording(*reader, {696 * 16, 2, 1, 2}, truth);
    for (Count slot = 300; slot < 335; ++slot) check_box(*reader, {{slot * 16, 16}, {0, 2}, {0, 1}, {0, 2}}, truth);
    CHECK_CONTAINS(warnings_of(*reader), "suggest 160 a second");
    CHECK_CONTAINS(warnings_of(*reader), "3 bytes into a frame");
    CHECK(reader->info().observation.mjd_at(0) == doctest::Approx(59031 + 100.4 / 86400).epsilon(1e-15));

    check_recording(*open_recording(path, {{"sample_rate", "160"}, {"pols", "2"}}), {696 * 16, 1, 2, 2}, truth);
    CHECK_CONTAINS(refusal(path, {{"sample_rate", "80"}}), "only 5 frames a second");
    CHECK_CONTAINS(refusal(path, {{"sample_rate", "100"}}), "no whole number");
    CHECK_CONTAINS(refusal(save(folder, "b.vdif", vdif_frame(0, 0) + vdif_frame(1, 0) + vdif_frame(99999999, 0))),
                   "one is damaged");
    frames[100].pop_back();
    CHECK_CONTAINS(refusal(save(folder, "b.vdif", joined(frames, ""))), "bytes were lost");
}

TEST_CASE("VDIF frames that are repeated, or of a thread that is left out, do not hide the others") {
    std::string clean;
    std::string repeated;
    std::string late_thread;
    for (Count slot = 0; slot < 2000; ++slot) {
        const std::string frame = vdif_frame(slot, 0);
        clean += frame;
        repeated += frame + frame;
        late_thread += slot < 600 ? frame : vdif_frame(slot, 1) + frame;
    }
    const TemporaryFolder folder;
    const auto all_of = [&](const std::string& bytes) {
        const auto reader = open_recording(save(folder, "a.vdif", bytes));
        return values_of(*reader, whole(*reader));
    };
    const std::vector<double> expected = all_of(clean);
    REQUIRE(expected.size() == 2000 * 32);
    CHECK((all_of(repeated) == expected));
    CHECK((all_of(late_thread) == expected));
}

TEST_CASE("VDIF counts leap seconds, and is known by its frames whatever its name") {
    const TemporaryFolder folder;
    // From the start of 2012 there were leap seconds after June 2012, June 2015 and December 2016.
    const auto start_after = [&](Count seconds) {
        std::string bytes;
        for (Count slot = 0; slot < 3; ++slot) {
            bytes += vdif_frame(slot, 0).replace(
                0, 8, packed(2, 32, [&](Count i) { return i == 0 ? seconds : 24 << 24 | slot; }));
        }
        const auto reader = open_recording(save(folder, "a.dat", bytes));
        return reader->info().observation.start.value_or(Epoch(0)).seconds_since(Epoch(57754));
    };
    constexpr Count until_2017 = Count{1827} * 86400;
    CHECK(std::abs(start_after(until_2017 + 3)) < 1e-5);
    CHECK(std::abs(start_after(until_2017 + 1) + 1) < 1e-5);
    CHECK_CONTAINS(refusal(save(folder, "a.dat", std::string(1 << 20, '\1'))), "a.inf");
}

TEST_CASE("VDIF's extended headers give Mark 5B's codes and each channel's validity, and stations are not mixed") {
    const TemporaryFolder folder;
    const auto file_of = [&](const std::function<std::string(std::string, Count)>& change) {
        std::string bytes;
        for (Count slot = 0; slot < 8; ++slot) bytes += change(vdif_frame(slot, 0), slot);
        return save(folder, "a.vdif", bytes);
    };
    check_recording(*open_recording(file_of([](std::string frame, Count) { return frame.replace(19, 1, "\xAB"); })),
                    {128, 1, 1, 2}, [](Count t, Count, Count, Count c) {
                        const double value = vdif_value(t, 0, c);
                        return std::abs(value) == 1 ? -value : value;
                    });
    const auto with_validity = [](std::string frame, Count slot) {
        return frame.replace(18, 2, "\2\4").replace(24, 1, slot == 5 ? "\1" : "\3");
    };
    check_recording(*open_recording(file_of(with_validity)), {128, 1, 1, 2}, [](Count t, Count, Count, Count c) {
        return t / 16 == 5 && c == 1 ? missing : vdif_value(t, 0, c);
    });
    CHECK_CONTAINS(refusal(file_of([](std::string frame, Count slot) {
                       return frame.replace(12, 2, slot % 2 == 0 ? "Ef" : "Wb");
                   })),
                   "several station IDs");
}

TEST_CASE("the keys for HDF5 get a warning with another format") {
    const TemporaryFolder folder;
    const std::string path = save(folder, "a.vdif", vdif_frame(0, 0));
    for (const std::string& key : std::vector<std::string>{"align", "allow_external"}) {
        CHECK_CONTAINS(warnings_of(*open_recording(path, {{key, "true"}})), "input." + key + " is ignored");
    }
}

}  // namespace
}  // namespace skymill::test
