#include <doctest/doctest.h>

#include "core/file.h"
#include "io/result/result_reader.h"
#include "stages/voltages/signals.h"
#include "support/files.h"
#include "support/program.h"
#include "support/read_back.h"

namespace skymill::test {
namespace {

/// The program at the end of a pipe: 0.4 s of two int16 inputs, and a spectrometer that also writes SIGPROC to its
/// standard output.
struct Streaming {
    static constexpr Count rows = 400'000;
    static constexpr Count dumps = rows / 256;
    static constexpr Count dump_size = Count{2} * 64;

    Streaming() {
        Samples samples = voltages(rows, 2, 1, 1, false).noise(1, 0, 300);
        add_tone(samples, {1}, 21.0 / 128, 1000);
        const std::vector<std::int16_t> stored(samples.values.begin(), samples.values.end());
        File::create(folder / "v").write(std::as_bytes(std::span(stored)));
        write_text_file(folder / "p.yaml", R"(
input: {format: raw, type: int16, beams: 2, tsamp: 1 us, fch1: 100.25 MHz}
stages:
  - {use: fft, length: 128}
  - {use: power}
  - {use: aggregate, by: {time: 2}, op: sum}
  - {use: select, bin: {from: 0, to: 64}}
  - {id: spectrum, use: fine_channels}
outputs: [spectrum]
exports: [{from: spectrum, format: fil, to: "-"}]
)");
        REQUIRE(shell("run v > file.fil").status == 0);
        expected = spectra("v");
        REQUIRE(std::ssize(expected) == dumps * dump_size);
    }

    ProgramRun shell(const std::string& command) const {
        ProgramRun result =
            run_shell(fmt::format(R"(cd {} && set -o pipefail && run() {{ "$SKYMILL" run p.yaml "$@"; }} && {})",
                                  shell_word(folder.path()), command));
        if (result.status != 0) MESSAGE(result.err);
        return result;
    }

    std::vector<double> spectra(const std::string& stem) const {
        return ResultReader(folder / (stem + ".p.h5")).values("spectrum");
    }

    std::vector<double> first_dumps(Count count) const {
        return {expected.begin(), expected.begin() + count * dump_size};
    }
    bool same_output(const std::string& name) const {
        return read_text_file(folder / name) == read_text_file(folder / "file.fil");
    }

    TemporaryFolder folder;
    std::vector<double> expected;
};

TEST_CASE_FIXTURE(Streaming, "a pipe or FIFO fed in odd-sized pieces gives what the file gives") {
    const ProgramRun run = shell("dd if=v bs=1021 status=none | run - > pipe.fil");
    CHECK(run.status == 0);
    CHECK(spectra("stdin") == expected);
    CHECK(same_output("pipe.fil"));
    for (const char* word : {"real time", "median", "worst"}) CHECK_CONTAINS(run.err, word);

    CHECK(shell("mkfifo f && { timeout 60 dd if=v of=f bs=4099 status=none & run f --block 777 > fifo.fil; }").status ==
          0);
    CHECK(spectra("f") == expected);
}

TEST_CASE_FIXTURE(Streaming, "the next program in a pipe gets an ordinary filterbank") {
    const ReadBack back(folder / "file.fil");
    const Axis& channel = back.info.axes[channel_axis];
    const std::vector<double> second_beam(back.values.begin() + 64, back.values.begin() + 128);
    CHECK(channel.at(peak_of(second_beam, {0, 64})) == doctest::Approx(100 + 21.0 / 128).epsilon(1e-9));
    CHECK(back.info.rows() == dumps);
    CHECK(back.info.axes[time_axis].step == doctest::Approx(256e-6).scale(0));

    write_text_file(folder / "next.yaml",
                    "{stages: [{id: sum, use: aggregate, over: [time], op: sum}], outputs: [sum]}");
    CHECK(shell(R"(cat v | run - | "$SKYMILL" run next.yaml -)").status == 0);
    const auto sums = ResultReader(folder / "stdin.next.h5").values("sum");
    CHECK(peak_of(sums, {0, dump_size}) == 64 + 63 - 21);
}

TEST_CASE_FIXTURE(Streaming, "spectra come out, and into the result, while the input is still open") {
    // The writer holds back the second half until the reader has had spectra of the first, and has opened the result.
    const ProgramRun run = shell(R"(mkfifo gate && exec 3<>gate &&
        { head -c 800000 v; read -t 60 -u 3 && tail -c +800001 v; } | run - |
        { dd bs=300000 count=1 iflag=fullblock status=none; sleep 1.5; cp .stdin.p.h5.partial early.p.h5; echo >&3; cat; } > pipe.fil)");
    CHECK(run.status == 0);
    CHECK(same_output("pipe.fil"));
    const auto early = spectra("early");
    CHECK(std::ssize(early) >= 500 * dump_size);
    CHECK(early == first_dumps(std::ssize(early) / dump_size));
}

TEST_CASE_FIXTURE(Streaming, "a slow consumer slows the reader, and nothing is dropped") {
    // The consumer reads nothing at first. 200 MB are far more than all buffers hold, so the writer cannot have ended.
    const ProgramRun run = shell(R"(head -c 1599488 v > whole &&
        { for i in $(seq 128); do cat whole; done; touch written; } | run - |
        { sleep 4; test ! -e written && cat; } | tail -c 799744 | cmp - <(tail -c 799744 file.fil))");
    CHECK(run.status == 0);
    CHECK(ResultReader(folder / "stdin.p.h5").stream_info("spectrum").rows() == 128 * dumps);
}

TEST_CASE_FIXTURE(Streaming, "a stream cut in mid-sample says so and keeps what was computed") {
    const ProgramRun run = shell("head -c 1000003 v | run - > pipe.fil");
    CHECK_CONTAINS(run.err, "mid-sample");
    CHECK(spectra("stdin") == first_dumps(250'000 / 256));
    CHECK(ReadBack(folder / "pipe.fil").info.rows() == 250'000 / 256);
}

TEST_CASE_FIXTURE(Streaming, "an endless stream keeps its result when the next program ends, by itself or by Ctrl-C") {
    for (const std::string ending : {"true", "kill -INT $program"}) {
        CAPTURE(ending);
        const ProgramRun run = shell(R"(set -m && rm -f in out stdin.p.h5 && mkfifo in out &&
            { timeout 60 cat v /dev/zero > in & } && { "$SKYMILL" run p.yaml - < in > out & } && program=$! &&
            { head -c 300000 > /dev/null; )" +
                                     ending + "; } < out; wait $program");
        CHECK(run.status == 0);
        if (ending == "true") CHECK_CONTAINS(run.err, "the program that reads it has ended");
        std::vector<double> kept = spectra("stdin");
        REQUIRE(std::ssize(kept) >= 500 * dump_size);
        kept.resize(500 * dump_size);
        CHECK(kept == first_dumps(500));
    }
}

TEST_CASE("the software radio example finds a line at its sky frequency") {
    Samples samples = voltages(Count{1024} * 11, 1, 1, 1, true).noise(2, 128, 10);
    add_tone(samples, {}, -100.0 / 1024, 20);
    const std::vector<std::uint8_t> stored(samples.values.begin(), samples.values.end());
    const TemporaryFolder folder;
    File::create(folder / "iq").write(std::as_bytes(std::span(stored)));
    const ProgramRun run =
        run_shell(fmt::format(R"(cd {} && cat iq | "$SKYMILL" run {} - --set integrate=8)", shell_word(folder.path()),
                              shell_word(source_file("examples/software_radio.yaml"))));
    INFO(run.err);
    REQUIRE(run.status == 0);
    const ReadBack back(folder / "stdin.software_radio.spectrum.fil");
    const double found = back.info.axes[channel_axis].at(peak_of({back.values.begin(), back.values.end()}, {0, 1024}));
    CHECK(std::abs(found - (1420.405752 - 2.4 * 100 / 1024)) < 1e-9);
}

}  // namespace
}  // namespace skymill::test
