#pragma once

#include "batch/job.h"

namespace skymill {

/// A file that was named, or met in a folder that was.
struct FoundFile {
    FileStatus file;
    /// Where it goes under the output folder: its path within that folder, or else its bare name.
    std::string mirrored;
    bool named = false;
    /// Why a folder, which then stands here for its files, could not be listed.
    std::string fault;

    /// It was met in a folder of superseded results that was not itself named.
    bool is_stray_superseded() const;
};

struct FoundFiles {
    std::vector<FoundFile> files;
    /// Files and folders whose names start with a dot, which are not looked into.
    Count hidden = 0;
};

/// The inputs in their order, each folder replaced by all under it in the order of their names. Links are followed, but
/// never into a folder that was already seen.
FoundFiles find_files(const std::vector<std::string>& inputs);

/// The paths in the file `path` ("-" for standard input), one on each line. Blank lines and those that start with '#'
/// are passed over. Throws UsageError.
std::vector<std::string> read_file_list(const std::string& path);

/// "folder/name", with no doubled slash and no "./".
std::string path_in(const std::string& folder, const std::string& name);

}  // namespace skymill
