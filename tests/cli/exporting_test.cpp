#include <doctest/doctest.h>

#include "core/file.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {
namespace {

TEST_CASE("one file of several beams is refused where it would misnumber them") {
    const TemporaryFolder folder;
    write_text_file(folder / "beams.yaml",
                    "stages: [{use: select, beam: [0, 2]}]\nexports: [{from: select, format: filterbank_h5}]");
    const ProgramRun run =
        run_skymill({"run", folder / "beams.yaml", source_file("data/sample.h5"), "-o", folder / "out"});
    CHECK(run.status == 1);
    CHECK_CONTAINS(run.err, "number its beams consecutively");
}

}  // namespace
}  // namespace skymill::test
