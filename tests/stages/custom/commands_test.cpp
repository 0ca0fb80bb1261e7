#include <doctest/doctest.h>

#include "compute/source_place.h"
#include "core/file.h"
#include "support/files.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

/// Runs `source` as clip.cl on the sample recording, with `variables` set.
ProgramRun run_user_kernel(const std::string& source, const std::string& settings = "",
                           const std::string& variables = "") {
    const TemporaryFolder folder;
    write_text_file(folder / "clip.cl", source);
    write_text_file(folder / "p.yaml",
                    "stages: [{id: y, use: kernel, source: clip.cl, " + settings + "}]\noutputs: [y]");
    return run_shell(fmt::format("{} \"$SKYMILL\" run {} {} -o {}", variables, shell_word(folder / "p.yaml"),
                                 shell_word(source_file("data/sample.h5")), shell_word(folder / "out")));
}

}  // namespace

TEST_CASE("a compile error is a pipeline error, at the user's file and line") {
    const ProgramRun run = run_user_kernel(
        "#include \"group.cl\"\nkernel void clip(global const float* in, global float* out, ulong count) {\n"
        "    out[0] = undeclared;\n}\n");
    CHECK(run.status == 2);
    CHECK_CONTAINS(run.err, "clip.cl:3");
    CHECK_CONTAINS(run.err, "undeclared");
}

TEST_CASE("a log that counts the lines of the whole text gets the user's file and line") {
    const std::string text =
        "#define A 1\n" + line_marker(1, "group.cl") + "a\n" + line_marker(2, "clip.cl") + "b\nc\n";
    CHECK(with_source_places("<kernel>:6:14: error\n<kernel>:3:1: note\n<kernel>:1:9: note", text) ==
          "clip.cl:3:14: error\ngroup.cl:1:1: note\n<kernel>:1:9: note");
}

TEST_CASE("a kernel that asks for more than the device has is told so") {
    const std::string source =
        "kernel void clip(global const float* in, global float* out, ulong count, local float* held) {}";
    const ProgramRun memory = run_user_kernel(source, "local: {held: 5000}", "SKYMILL_LIMITS=local=16K");
    CHECK(memory.status == 2);
    CHECK_CONTAINS(memory.err, "needs 20000 bytes of local memory");
    CHECK_CONTAINS(run_user_kernel(source, "group: 512", "SKYMILL_LIMITS=group=256").err, "groups of at most 256");
}

TEST_CASE("new-stage writes a kernel and a pipeline that run, and replaces nothing") {
    const TemporaryFolder folder;
    REQUIRE(run_skymill({"new-stage", "my-gain", "-o", folder / "mes étapes"}).status == 0);
    Samples samples(2, 1, 1, 1);
    samples.values = {1, -4};
    const Results results = run_pipeline(folder / "mes étapes/my-gain.yaml", samples, {.sets = {"offset=1"}});
    CHECK(results["my_gain"].values == std::vector<double>{3, -7});

    write_text_file(folder / "mine.yaml", "work");
    CHECK(run_skymill({"new-stage", "mine", "-o", folder.path()}).status == 2);
    CHECK(read_text_file(folder / "mine.yaml") == "work");
    for (const char* name : {"../up", "2nd", "a b", "input"})
        CHECK(run_skymill({"new-stage", name, "-o", folder.path()}).status == 2);
    CHECK(folder.files().size() == 3);
}

}  // namespace skymill::test
