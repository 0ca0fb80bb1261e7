#pragma once

#include "batch/job.h"
#include "batch/options.h"

namespace skymill {

/// The log in an output folder, to which each run adds one line of JSON for each recording. Every shard has its own
/// file, since appending from several machines is not safe on a network file system.
class RunLog {
public:
    /// Makes the folder. Throws Error if it cannot be written.
    RunLog(const BatchOptions& options, std::string pipeline_name);
    RunLog(const RunLog&) = delete;
    RunLog& operator=(const RunLog&) = delete;
    ~RunLog();

    const std::string& path() const { return path_; }
    void add(const Outcome& outcome);
    /// Writes the lines that were added, in one piece. Throws Error.
    void flush();

private:
    std::string path_;
    std::string pipeline_name_;
    std::string host_;
    int descriptor_ = -1;
    std::string unwritten_;
};

/// `text` as a JSON string; bytes that are not UTF-8 become U+FFFD.
std::string json_text(const std::string& text);

}  // namespace skymill
