#pragma once

#include "io/export/exports.h"
#include "io/result/result_file.h"
#include "support/files.h"

namespace skymill::test {

using Names = std::vector<std::string>;

/// A result `a.x.h5` with exports, in a folder of its own.
struct Exported {
    /// The result keeps only the output `kept`.
    Exported(std::initializer_list<Export> exports, Count beams = 1, const std::string& kept = "") {
        RecordingInfo recording;
        recording.axes = {{"time", 1000, "s", 0, 0.001}, {"beam", beams}, {"pol"}, {"channel", 4, "MHz", 1500, -1}};
        recording.format = "SIGPROC";
        recording.files = {"/data/a,b.fil"};
        recording.parts = {{recording.files[0], {0, 1000}}};
        sink = with_exports(create_result(folder / "a.x.h5"), exports, recording,
                            [=](const std::string& id) { return id == kept; });
    }

    /// Commits, and lists the folder.
    Names commit() {
        sink->commit({});
        sink.reset();
        return folder.files();
    }

    TemporaryFolder folder;
    std::unique_ptr<OutputSink> sink;
};

}  // namespace skymill::test
