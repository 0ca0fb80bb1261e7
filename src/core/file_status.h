#pragma once

#include <string>

#include "core/count.h"

namespace skymill {

/// A file as the file system describes it.
struct FileStatus {
    std::string path;       ///< As the user gave it.
    std::string real_path;  ///< Absolute, so that it is the same from any working folder.
    bool exists = false;
    bool is_folder = false;
    bool is_pipe = false;
    Count bytes = 0;
    Count modified_nanoseconds = 0;
    /// Of the last change of any kind. Unlike the time of modification, no program can set it.
    Count changed_nanoseconds = 0;
    Count inode = 0;

    bool operator==(const FileStatus&) const = default;
};

/// Links are followed, and "-" is standard input. `real_path` may be given where it is known.
FileStatus describe_file(const std::string& path, std::string real_path = "");

}  // namespace skymill
