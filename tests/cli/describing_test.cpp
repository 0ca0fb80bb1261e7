#include <doctest/doctest.h>

#include "core/file.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {
namespace {

TEST_CASE("check shows shapes and memory with no OpenCL driver") {
    const ProgramRun run = run_shell("OCL_ICD_VENDORS=/nonexistent \"$SKYMILL\" check survey " +
                                     shell_word(source_file("data/sample.h5")));
    CHECK(run.status == 0);
    CHECK_CONTAINS(run.out, "bin 1025");
    CHECK_CONTAINS(run.out, "stats.median");
    CHECK_CONTAINS(run.out, "Memory on the device");
}

TEST_CASE("check tells a wrong pipeline from a recording that it cannot do") {
    CHECK(run_skymill({"check", "survey", "--set", "step=fast"}).status == 2);
    const ProgramRun run = run_skymill({"check", "survey", source_file("data/sample.h5"), "--memory", "1K"});
    CHECK(run.status == 1);
    CHECK_CONTAINS(run.err, "sample.h5: ");
}

TEST_CASE("stages describes parameters and prints pipelines") {
    CHECK_CONTAINS(run_skymill({"stages"}).out, "quicklook");
    CHECK_CONTAINS(run_skymill({"stages", "sort"}).out, "order (ascending, descending; default ascending)");
    CHECK_CONTAINS(run_skymill({"stages", "srot"}).err, "did you mean 'sort'?");
    CHECK(run_skymill({"stages", "--pipeline", "survey"}).out == read_text_file(source_file("pipelines/survey.yaml")));
}

TEST_CASE("bash completes commands, pipelines and options") {
    const auto completed = [](const std::string& line) {
        return run_shell("source <(\"$SKYMILL\" manual bash); COMP_WORDS=(" + line +
                         "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _skymill; echo ${COMPREPLY[*]}")
            .out;
    };
    CHECK(completed("skymill dev") == "devices\n");
    CHECK(completed("skymill run surv") == "survey\n");
    CHECK(completed("skymill run survey --mem") == "--memory\n");
}

}  // namespace
}  // namespace skymill::test
