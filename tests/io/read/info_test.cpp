#include <fmt/format.h>
#include <sys/stat.h>
#include <array>

#include <regex>

#include "core/text.h"
#include "io/read/hdf5_files.h"
#include "io/read/header.h"
#include "io/read/joined.h"
#include "io/read/recognise.h"
#include "io/read/statistics.h"

namespace skymill::test {
namespace {

TEST_CASE("missing, empty and foreign files get one message that names them") {
    const TemporaryFolder folder;
    CHECK_CONTAINS(refusal(folder / "absent.fil"), "No such file");
    CHECK_CONTAINS(refusal(folder.path()), "folder");
    for (const std::string& extension :
         std::vector<std::string>{"fil", "h5", "sf", "dat", "pnt", "dada", "raw", "vdif", "xyz"}) {
        CAPTURE(extension);
        CHECK_CONTAINS(refusal(save(folder, "a." + extension, "")), "empty");
        refusal(save(folder, "a." + extension, packed(9000, 8, [](Count i) { return scrambled(i, 256); })));
    }
    const ProgramRun run = run_skymill({"info", folder / "a.h5"});
    CHECK(run.status == 1);
    CHECK(std::ranges::count(run.err, '\n') == 1);
}

TEST_CASE("wrong input options are usage errors with a suggestion") {
    const auto complaint = [](const std::string& key, const std::string& value) {
        return error_of([&] { check_input_option(key, value); });
    };
    CHECK_CONTAINS(complaint("tsampl", "1"), "did you mean 'tsamp'");
    CHECK_CONTAINS(complaint("tsamp", "5 MHz"), "wrong unit");
    CHECK_CONTAINS(complaint("tsamp", "0"), "above 0");
    CHECK_CONTAINS(complaint("type", "flaot32"), "did you mean 'float32'");
    CHECK_CONTAINS(complaint("axes", "time,chanel"), "did you mean 'channel'");
    CHECK_CONTAINS(complaint("axes", "beam,channel"), "must include time");
    CHECK_CONTAINS(complaint("channels", "0"), "from 1");
    CHECK(complaint("axes", "[channel, time]").empty());
    CHECK(run_skymill({"info", "a.fil", "--set", "tsamp=1"}).status == 2);
    CHECK(run_skymill({"info", "a.bin", "--set", "input.format=raw"}).status == 2);
}

TEST_CASE("info counts missing samples, keeps its accuracy on a large mean and prints no control codes") {
    const TemporaryFolder folder;
    std::string bytes = sigproc_header(sigproc_fields(
        {{"nbits", Count{32}}, {"source_name", "a\x1b[2J\xFF\nb"}, {"src_raj", 0.0}, {"src_dej", -3000.0}}));
    for (const float value : {16777215.0F, NAN, 16777213.0F, INFINITY}) bytes += bytes_of(value);
    const std::string path = save(folder, "a.tim", bytes);
    const ProgramRun text =
        run_skymill({"info", path, "--stats", "--set", "input.tsamp=250ms", "--set", "input.beams=2"});
    for (const char* line : {"count         2\n", "missing       2\n", "mean          16777214\n", "std           1\n",
                             "duration      1 s\n", " -00:30:00.00\n", "a\\x1b[2J"}) {
        CHECK_CONTAINS(text.out, line);
    }
    CHECK_CONTAINS(text.err, "input.beams is ignored");
    CHECK(printable("\x9B"
                    "2J \xC2\x9B\x9B Ā…") == "\\x9b2J \\x9b\\x9b Ā…");
    const ProgramRun json = run_shell("\"$SKYMILL\" info - --json --stats < " + shell_word(path));
    for (const char* part : {R"("time": 4)", R"("sum": 33554428.0)", R"("tsamp": null)", R"(a\u001b[2J\ufffd\nb)"})
        CHECK_CONTAINS(json.out, part);
}

TEST_CASE("statistics cover rows that are larger than one piece") {
    const TemporaryFolder folder;
    const auto reader =
        open_recording(save(folder, "a", std::string(5'000'001, '\2') + std::string(5'000'000, '\2') + '\5'),
                       {{"format", "raw"}, {"type", "uint8"}, {"channels", "5000001"}});
    const SampleStatistics stats = measure_samples(*reader);
    CHECK(stats.count == 10'000'002);
    CHECK(stats.sum.real() == 20'000'007);
    CHECK(stats.max == 5);
}

TEST_CASE("files met in a folder are told apart") {
    const TemporaryFolder folder;
    const std::string binary("\0\1\2", 3);
    Hdf5Maker(folder / "a.survey.h5").annotate("/", {{"format_version", Count{1}}});
    Hdf5Maker(folder / "beam.h5").annotate("/", {{"TELESCOPE", "LOFAR"}});
    REQUIRE(mkfifo((folder / "fifo.fil").c_str(), 0600) == 0);
    CHECK(recognise(folder / "a.survey.h5") == FileKind::result);
    CHECK(recognise(folder / "beam.h5") == FileKind::recording);
    CHECK(recognise(folder / "fifo.fil") == FileKind::other);
    CHECK(recognise(save(folder, "beam.raw", binary)) == FileKind::side_car);
    CHECK(recognise(save(folder, "a.inf", "text")) == FileKind::side_car);
    CHECK(recognise(save(folder, "renamed", sigproc_header(""))) == FileKind::recording);
    CHECK(recognise(save(folder, "empty.FIL", "")) == FileKind::recording);
    CHECK(recognise(save(folder, "cut.h5", read_text_file(folder / "beam.h5").substr(0, 100))) == FileKind::recording);
    CHECK(recognise(save(folder, "damaged.raw", binary)) == FileKind::recording);
    CHECK(recognise(save(folder, "lonely.dat", binary)) == FileKind::recording);
    CHECK(recognise(save(folder, "table.dat", "1 2\n")) == FileKind::other);
    CHECK(recognise(save(folder, "notes.txt", "HDR_SIZE 4096\n")) == FileKind::other);
    CHECK(recognise(save(folder, "a.bin", binary)) == FileKind::other);
    const InputOptions raw{{"format", "raw"}, {"type", "int8"}};
    CHECK(recognise(folder / "a.bin", raw) == FileKind::recording);
    CHECK(recognise(folder / "notes.txt", raw) == FileKind::other);
}

/// The figure after `label` in a row of the recordings' own table.
std::optional<double> listed(const std::string& row, const std::string& label) {
    std::smatch found;
    if (!std::regex_search(row, found, std::regex(", " + label + R"( (-?[\d.]+(e[-+]\d+)?))"))) return std::nullopt;
    return to_number(found.str(1));
}

TEST_CASE("every public recording has its listed shape, statistics and first samples" *
          doctest::skip(no_recordings())) {
    const std::string table = read_text_file(recording("README.md"));
    const std::regex entry(R"(\| `([^`]+)` \|[^\n]*\| shape \[(\d+), (\d+), (\d+)\]([^|]*)\|)");
    int checked = 0;
    for (auto row = std::sregex_iterator(table.begin(), table.end(), entry); row != std::sregex_iterator();
         ++row, ++checked) {
        const std::string name = row->str(1);
        const std::string figures = row->str(5);
        CAPTURE(name);
        CHECK(recognise(recording(name)) == FileKind::recording);
        // The table has each dipole from its own start, and takes signed Stokes parameters for unsigned.
        if (name == "psrfits/your_test_4pol.fits") continue;
        InputOptions options;
        if (name.starts_with("other_hdf5")) options["axes"] = "channel,time";
        if (name.starts_with("lofar_tbb")) options["align"] = "false";
        const auto reader = open_recording(recording(name), options);
        const std::vector<Count> shape = shape_of(*reader);
        CHECK(fmt::format("{} {} {}", shape[0], shape[1] * shape[2], shape[3]) == row->format("$2 $3 $4"));
        if (shape[0] == 0) continue;

        // The table counts padding and flagged samples, which are zeros in these files, as samples.
        SampleStatistics stats = measure_samples(*reader);
        const std::map<std::string, Count> zeros{{"psrfits/your_28.fits", 403 * 336},
                                                 {"psrfits/your_small.fits", 779 * 336},
                                                 {"lofar_tbb/L59640_CS011_D20110719T110541.036Z_tbb.h5", 1024}};
        CHECK(stats.missing == (zeros.contains(name) ? zeros.at(name) : 0));
        if (stats.missing > 0) stats.add({.count = stats.missing, .min = 0, .max = 0});
        const std::map<std::string, double> measured{{"sum", stats.sum.real()},
                                                     {"mean", stats.mean().real()},
                                                     {"std", std::sqrt(stats.variance())},
                                                     {"min", stats.min},
                                                     {"max", stats.max},
                                                     {"mean power", stats.variance() + std::norm(stats.mean())}};
        REQUIRE(listed(figures, "sum"));
        for (const auto& [label, value] : measured) {
            if (const auto figure = listed(figures, label))
                CHECK(value == doctest::Approx(*figure).epsilon(2e-7).scale(1e-9));
        }
        Box start = whole(*reader);
        start[time_axis].count = std::min<Count>(shape[0], 8);
        const std::vector<double> first = values_of(*reader, start);
        const std::string numbers =
            std::regex_replace(figures.substr(figures.find("first ") + 6), std::regex(R"((\d)([-+]))"), "$1 $2");
        const std::vector<double> expected = to_numbers(numbers, " j");
        REQUIRE(expected.size() >= 8);
        for (std::size_t i = 0; i < expected.size(); ++i) CHECK(first[i] == doctest::Approx(expected[i]).epsilon(1e-6));
    }
    CHECK(checked >= 40);
}

TEST_CASE("the VLA's Q, U and V are signed, and the LWA's .dat is VDIF" * doctest::skip(no_recordings())) {
    const auto stokes = open_recording(recording("psrfits/your_test_4pol.fits"));
    const std::vector<double> values = values_of(*stokes, whole(*stokes));
    std::array<double, 4> sums{};
    for (std::size_t i = 0; i < values.size(); ++i) sums.at(i / 512 % 4) += values[i];
    CHECK(sums == std::array<double, 4>{1870728, 17679, -54106, -47884});
    CHECK(measure_samples(*open_recording(recording("vdif/named_dat.dat"))).sum.real() == doctest::Approx(-9268.717));
}

TEST_CASE("one observation reads alike from each of its files" * doctest::skip(no_recordings())) {
    const auto filterbank = open_recording(recording("sigproc/your_28.fil"));
    const RecordingInfo& expected = filterbank->info();
    for (const char* name : {"psrfits/your_28.fits", "bl_hdf5/converted_blimpy_frb180417_u8.h5"}) {
        const auto other = open_recording(recording(name));
        CHECK(values_of(*other, whole(*filterbank)) == values_of(*filterbank, whole(*filterbank)));
        CHECK(other->info().axes[channel_axis] == expected.axes[channel_axis]);
        const Observation& seen = other->info().observation;
        CHECK(seen.mjd_at(0).value_or(0) == doctest::Approx(expected.observation.mjd_at(0).value_or(1)).epsilon(1e-15));
        CHECK(seen.declination_degrees.value_or(0) ==
              doctest::Approx(expected.observation.declination_degrees.value_or(1)));
    }
    const auto crab = open_joined({recording("sigproc/parkes_8bit_2.fil"), recording("sigproc/parkes_8bit_1.fil")});
    CHECK(crab->info().rows() == 8192);
    CHECK(warnings_of(*crab).empty());
    CHECK(measure_samples(*crab).sum.real() == 436194585.0 + 436066490.0);
}

}  // namespace
}  // namespace skymill::test
