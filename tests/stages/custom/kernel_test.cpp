#include <doctest/doctest.h>

#include <cmath>
#include <filesystem>

#include "core/file.h"
#include "pipeline/pipeline.h"
#include "support/files.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

constexpr const char* clip_source =
    R"(kernel void clip(global const float* in, global float* out, ulong count, float limit) {
    size_t i = get_global_id(0);
    if (i < count) out[i] = clamp(in[i], -limit, limit);
}
)";

/// A folder with clip.cl, and p.yaml whose stage `y` runs it with `settings`, after the stages `before`.
class UserFiles {
public:
    UserFiles(const std::string& source, const std::string& settings, const std::string& before = "") {
        write_text_file(folder / "clip.cl", source);
        write_text_file(pipeline(), fmt::format("stages: [{}{{id: y, use: kernel, source: clip.cl, {}}}]\noutputs: [y]",
                                                before, settings));
    }

    std::string pipeline() const { return folder / "p.yaml"; }
    Output run(const Samples& samples, const RunSettings& settings = {}) const {
        return run_pipeline(pipeline(), samples, settings)["y"];
    }
    /// What `skymill check` says, with no device.
    std::string fault() const {
        try {
            load_pipeline(pipeline());
        } catch (const UsageError& error) {
            return error.what();
        }
        return "";
    }

    TemporaryFolder folder;
};

std::string head_fault(const std::string& arguments, const std::string& settings = "") {
    return UserFiles("// A comment.\nkernel void clip(" + arguments + ") {}", settings).fault();
}

std::vector<double> clipped(const Samples& samples, float limit) {
    std::vector<double> values;
    values.reserve(samples.values.size());
    for (const float value : samples.values) values.push_back(std::clamp(value, -limit, limit));
    return values;
}

}  // namespace

TEST_CASE("a kernel runs from a file, with one work-item for each element") {
    const Samples samples = Samples(257, 2, 1, 3).noise(1);
    const UserFiles files(clip_source, "entry: clip, args: {limit: 0.5}");
    CHECK(files.run(samples).values == clipped(samples, 0.5F));
    CHECK(files.run(samples, {.block = 13}).values == clipped(samples, 0.5F));
}

TEST_CASE("a kernel may be saved by any editor, in any of C's spellings, with its own includes") {
    const UserFiles files(
        "\xEF\xBB\xBF// kernel void old(caf\xE9\r\n#include \"more parts/limit.h\"\r\n/* #include \"absent.h\" */\r\n"
        "__kernel void other(void) {}\r\n"
        "__kernel __attribute__((reqd_work_group_size(64, 1, 1)))\xC2\xA0void clip(const unsigned long int count, // , "
        "(\r\n"
        "    __global float *const out, const __global real *restrict in)\r\n{\r\n"
        "    local float held[GROUP_SIZE];\r\n    size_t i = get_global_id(0);\r\n"
        "    held[get_local_id(0)] = i < count ? in[i] : 0;\r\n    if (i < count) out[i] = "
        "limited(held[get_local_id(0)]);\r\n}",
        "entry: clip, group: 64, defines: {LIMIT: 0.25, TWO: 2}");
    std::filesystem::create_directory(files.folder / "more parts");
    write_text_file(files.folder / "more parts/limit.h",
                    "float limited(float x) { return clamp(x, -LIMIT * TWO, LIMIT * TWO); }");
    const Samples samples = Samples(100, 1, 1, 3).noise(2);
    CHECK(files.run(samples).values == clipped(samples, 0.5F));

    const std::string before = load_pipeline(files.pipeline()).fingerprint;
    write_text_file(files.folder / "more parts/limit.h", "float limited(float x) { return x; }");
    CHECK(load_pipeline(files.pipeline()).fingerprint != before);
}

TEST_CASE("a kernel filters along time with history, windows and a list of weights") {
    const UserFiles files(R"(
kernel void fir(global const float* in, global float* out, uint count, uint time_stride, uint step, constant float* taps, int taps_length) {
    const uint i = get_global_id(0);
    if (i >= count) return;
    float sum = 0;
    for (int k = 0; k < taps_length; ++k) sum += taps[k] * in[(i / time_stride * step + k) * time_stride + i % time_stride];
    out[i] = sum;
})",
                          "history: 3, window: 2 ms, args: {taps: [1, -2, 3, 0.5, 4]}, independent: [channel]");
    Samples samples = Samples(201, 1, 1, 257).noise(3);
    std::vector<double> expected;
    for (Count time = 0; time < 200; time += 2) {
        for (Count channel = 0; channel < 257; ++channel) {
            const auto x = [&](Count k) { return time + k < 3 ? NAN : samples.at(time + k - 3, 0, 0, channel); };
            expected.push_back(x(0) - 2.0 * x(1) + 3.0 * x(2) + 0.5 * x(3) + 4.0 * x(4));
        }
    }
    for (const RunSettings& settings :
         {RunSettings{}, {.block = 1}, {.block = 37, .as_pipe = true}, {.block = 201, .memory = 300'000}}) {
        const Output out = files.run(samples, settings);
        CHECK(relative_rms(out.values, expected) < 1e-6);
        CHECK(out.info.axis("time").step == doctest::Approx(2e-3));
    }
}

TEST_CASE("a kernel takes several inputs and the axes' numbers, and makes another shape and type") {
    const UserFiles files(R"(
kernel void pair_up(global const float* x, global const float* top, global float2* out, ulong workers, ulong out_channel_length,
                ulong part_length, long time_first, global const float* time_coordinates, ulong beam_length, float channel_step) {
    const size_t i = get_global_id(0);
    if (i >= workers) return;
    const size_t row = i / out_channel_length / beam_length;
    out[i * part_length] = (float2)(x[2 * i + 1] / top[i % (out_channel_length * beam_length) * 2], channel_step);
    out[i * part_length + 1] = (float2)(time_first + row, time_coordinates[row]);
})",
                          "from: [input, top], inputs: [x, top], type: complex64, drop: [pol], covers: [part], "
                          "shape: {channel: {by: 2}, part: {length: 3, origin: 1, step: 2, unit: m}}",
                          "{id: top, use: aggregate, over: [time], op: max}, ");
    Samples samples = Samples(50, 2, 1, 6).noise(4);
    samples.at(7, 1, 0, 2) = 10;
    const Output out = files.run(samples, {.block = 11});
    REQUIRE(out.shape() == std::vector<Count>{50, 2, 3, 3});
    CHECK(out.complex_at({30, 1, 1, 0}).real() == doctest::Approx(samples.at(30, 1, 0, 3) / 10));
    CHECK(out.complex_at({30, 1, 1, 0}).imag() == -1);
    CHECK(out.complex_at({30, 1, 1, 1}) == std::complex<double>(30, 0.03F));
    CHECK(std::isnan(out.complex_at({30, 1, 1, 2}).real()));  // Never written.
    CHECK(out.info.axis("channel").coordinates() == std::vector{1499.5, 1497.5, 1495.5});
    CHECK(out.info.axis("part").coordinates() == std::vector<double>{1, 3, 5});
}

TEST_CASE("a kernel reduces a whole series in a group of any size") {
    const UserFiles files(R"(#include "group.cl"
kernel void summary(global const float* in, global float* out, ulong time_length, ulong time_stride, local float* scratch) {
    const size_t item = get_local_id(0);
    const float value = item < time_length ? in[item * time_stride + get_group_id(0)] : NAN;
    const float3 all = (float3)(group_min(value, scratch), group_max(value, scratch), group_sum(value, scratch));
    if (item == 0) vstore3(all, get_group_id(0), out);
})",
                          "window: all, worker: group, group: 37, shape: {what: 3}, covers: [what]");
    Samples samples(35, 1, 1, 2);
    for (Count time = 0; time < 35; ++time) {
        samples.at(time, 0, 0, 0) = time == 3 ? NAN : static_cast<float>(time + 1);
        samples.at(time, 0, 0, 1) = NAN;
    }
    CHECK(relative_rms(files.run(samples, {.block = 8}).values, {1, 35, 626, NAN, NAN, NAN}) == 0);
}

TEST_CASE("a kernel works on a stream with no time axis, and may give indices") {
    const UserFiles files(R"(kernel void positive(global const float* in, global int* out, int count) {
    if (get_global_id(0) < count) out[get_global_id(0)] = in[get_global_id(0)] > 0;
})",
                          "type: int32", "{use: aggregate, over: [time], op: sum}, ");
    Samples samples(9, 1, 1, 3);
    samples.at(8, 0, 0, 1) = 1;
    CHECK(files.run(samples).values == std::vector<double>{0, 1, 0});
}

TEST_CASE("a missing or mistyped argument is named, with its line and no device") {
    const std::string usual = "global const float* in, global float* out, ulong count";
    CHECK(head_fault(usual).empty());
    CHECK_CONTAINS(head_fault(usual + ",\nfloat limit"), "clip.cl:3: the argument 'limit' has no value");
    CHECK_CONTAINS(head_fault(usual + ", int chanel_length"), "did you mean 'channel_length'?");
    CHECK_CONTAINS(head_fault(usual + ", int history"), "'history' has no value");
    CHECK_CONTAINS(head_fault(usual + ", float limit", "args: {limt: 3}"),
                   "limt: the kernel at clip.cl:2 has no such argument; did you mean 'limit'?");
    CHECK_CONTAINS(head_fault(usual + ", int limit", "args: {limit: 2.5}"), "limit: 2.5 does not fit the type int");
    CHECK_CONTAINS(head_fault(usual + ", uchar limit", "args: {limit: 256}"), "does not fit");
    CHECK_CONTAINS(head_fault(usual + ", uint limit", "args: {limit: -1}"), "does not fit");
    CHECK_CONTAINS(head_fault(usual + ", float limit", "args: {limit: high}"), "p.yaml:1: limit: ");
    CHECK_CONTAINS(head_fault(usual + ", float limit", "args: {limit: [1, 2]}"), "'limit' is given a list");
    CHECK_CONTAINS(head_fault(usual + ", global const float* limit", "args: {limit: 1}"),
                   "'limit' is given one number");
    CHECK_CONTAINS(head_fault(usual, "args: {count: 1}"), "skymill supplies");
    CHECK_CONTAINS(head_fault(usual, "from: [input, input]"), "no argument 'in2'");
    CHECK_CONTAINS(head_fault("global const int* in, global float* out, ulong count"),
                   "must be 'global const float* in'");
    CHECK_CONTAINS(head_fault("global float* in, global float* out, ulong count"), "must be 'global const float* in'");
    CHECK_CONTAINS(head_fault("global const float* in, global int* out, ulong count"), "the stage's 'type'");
    CHECK_CONTAINS(head_fault("global const float* in, global float* out, size_t count"), "'count' is a size_t");
    CHECK_CONTAINS(head_fault("global const float* in, global float* out"), "no argument 'count'");
    CHECK_CONTAINS(head_fault("global const float* in global float* out"), "clip.cl:2: cannot read");
    CHECK_CONTAINS(head_fault(usual, "entry: clap"), "did you mean 'clip'?");
    CHECK_CONTAINS(head_fault(usual, "shape: {time: 4}"), "'window' and 'step'");
    CHECK_CONTAINS(head_fault(usual, "drop: [chanel]"), "chanel");
    CHECK_CONTAINS(head_fault(usual, "defines: {A: 1; return}"), "p.yaml:1: A: ");
}

TEST_CASE("a file that is no kernel is refused, with the cause") {
    CHECK_CONTAINS(UserFiles("", "").fault(), "clip.cl has no 'kernel void");
    CHECK_CONTAINS(UserFiles(std::string("\xFF\xFEk\0e\0", 6), "").fault(), "save it as UTF-8");
    CHECK_CONTAINS(UserFiles("\nkernel void clip(int a {", "").fault(), "clip.cl:2: expected");
    CHECK_CONTAINS(UserFiles("\n#include \"absent.h\"", "").fault(), "clip.cl:2: there is no 'absent.h'");
    CHECK_CONTAINS(UserFiles("kernel void a() {} kernel void b() {}", "").fault(), "choose one with 'entry'");
    const UserFiles files("", "");
    std::filesystem::remove(files.folder / "clip.cl");
    CHECK_CONTAINS(files.fault(), "clip.cl");
}

TEST_CASE("a kernel for voltages passes the check, and fails only a recording of the other kind") {
    const UserFiles files(R"(kernel void swap(global const float2* in, global float2* out, ulong count) {
    if (get_global_id(0) < count) out[get_global_id(0)] = in[get_global_id(0)].yx;
})",
                          "");
    Samples voltages(1, 1, 1, 1, true);
    voltages.values = {1, 2};
    CHECK(files.run(voltages).values == std::vector<double>{2, 1});
    CHECK_CONTAINS(error_of([&] { files.run(Samples(1, 1, 1, 1)); }), "for a stream of float32");
}

TEST_CASE("a count that does not fit its argument fails the run") {
    const UserFiles files("kernel void clip(global const float* in, global float* out, uchar count) {}", "");
    CHECK_CONTAINS(error_of([&] { files.run(Samples(300, 1, 1, 1)); }), "'count' is 300 here");
}

}  // namespace skymill::test
