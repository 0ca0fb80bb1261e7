#include "io/read/voltage_files.h"

namespace skymill::test {
namespace {

using GuppiCards = std::vector<std::pair<std::string, std::string>>;

/// One channel and two polarisations, unless `more` says otherwise.
std::string block_with(const GuppiCards& more, const std::string& samples) {
    GuppiCards all{{"BLOCSIZE", std::to_string(samples.size())}, {"OBSNCHAN", "1"}, {"NPOL", "4"}};
    all.insert(all.end(), more.begin(), more.end());
    return cards(all) + samples;
}

TEST_CASE("GUPPI samples have the type that DATATYPE and PKTFMT give") {
    const TemporaryFolder folder;
    const auto values = [&](const GuppiCards& more, const std::string& samples, bool complex) {
        const auto reader = open_recording(save(folder, "a.raw", block_with(more, samples)));
        CHECK(reader->info().samples.complex == complex);
        return values_of(*reader, whole(*reader));
    };
    const std::array<Count, 4> halves{0x3C00, 0xC100, 0x7BFF, 0x0001};
    const std::string words = packed(4, 16, [&](Count i) { return halves.at(i); });
    CHECK(values({{"NBITS", "16"}, {"DATATYPE", "'FLOAT'"}}, words, true) == std::vector{1.0, -2.5, 65504.0, 0x1p-24});
    CHECK(values({{"NBITS", "16"}, {"PKTFMT", "'VDIF'"}}, words, true) == std::vector<double>{15360, -16128, 31743, 1});
    CHECK(values({{"NBITS", "32"}, {"DATATYPE", "'FLOAT'"}}, bytes_of(std::array{1.5F, 2.0F, 3.0F, -4.0F}), true) ==
          std::vector{1.5, 2.0, 3.0, -4.0});
    const std::string codes("\x80\x81\x7D\0", 4);
    CHECK(values({{"PKTFMT", "'VDIF'"}}, codes, false) == std::vector<double>{0, 1, -3, 0});
    CHECK(values({{"TBIN", "5E-9"}, {"OBSBW", "-100"}}, codes, false) == std::vector<double>{-128, -127, 125, 0});

    CHECK_CONTAINS(refusal(save(folder, "a.raw", block_with({{"PKTFMT", "'VDIF'"}, {"NBITS", "2"}}, codes))),
                   "PKTFMT VDIF");
    CHECK_CONTAINS(refusal(save(folder, "a.raw", block_with({{"DATATYPE", "'FLOAT'"}}, codes))), "DATATYPE FLOAT");
    CHECK_CONTAINS(refusal(save(folder, "a.raw",
                                block_with({{"OBSFREQ", "100"}}, codes) + block_with({{"OBSFREQ", "200"}}, codes))),
                   "OBSFREQ changes");
}

TEST_CASE("a GUPPI recording that started late is timed from SYNCTIME") {
    const TemporaryFolder folder;
    // Each step of PKTIDX is 8 samples of 0.25 s. The stamp is that of the first block, 60 s after PKTSTART.
    const GuppiCards common{{"TBIN", "0.25"}, {"CHAN_BW", "-4E-6"},  {"PIPERBLK", "2"},     {"PKTSTART", "20"},
                            {"PKTIDX", "50"}, {"SYNCTIME", "86400"}, {"STT_IMJD", "40588"}, {"STT_SMJD", "100"}};
    GuppiCards meerkat = common;
    meerkat.insert(meerkat.end(), {{"HCLOCKS", "1024"}, {"FENCHAN", "64"}});
    for (const GuppiCards& more : {common, meerkat}) {
        const auto reader = open_recording(save(folder, "a.raw", block_with(more, std::string(64, 'x'))));
        CHECK(reader->info().observation.start.value_or(Epoch(0)).seconds_since(Epoch(40588)) ==
              doctest::Approx(100).epsilon(1e-10));
    }
}

TEST_CASE("junk after the last GUPPI block is left out, but a hole before further blocks is damage") {
    const TemporaryFolder folder;
    const Guppi guppi;
    const std::string blocks = guppi.block(0) + guppi.block(1);
    const std::string junk(3 << 20, '\0');
    const auto reader = open_recording(save(folder, "a.raw", blocks + junk));
    check_recording(*reader, {36, 1, 2, 3}, [&](Count t, Count, Count p, Count c) { return guppi.code(t, p, c); });
    CHECK_CONTAINS(warnings_of(*reader), "3145728 bytes after the last block");
    const ProgramRun piped = run_shell("\"$SKYMILL\" info - --stats < " + shell_word(folder / "a.raw"));
    CHECK(piped.status == 0);
    CHECK_CONTAINS(piped.out + piped.err, "taken to end there");
    CHECK_CONTAINS(refusal(save(folder, "a.raw", blocks + junk + guppi.block(3))), "block 2 has no header");
}

}  // namespace
}  // namespace skymill::test
