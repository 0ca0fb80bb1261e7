#pragma once

#include <string>

#include "core/count.h"

/// The names under which files are written and kept.
namespace skymill {

/// Where a result goes when a new one takes its name, if it cannot be made again.
inline constexpr const char* superseded_folder = "superseded";

/// Whether the file lies in such a folder.
bool is_superseded(const std::string& path);

/// A result's path less ".h5". The names of its exports begin with this too.
std::string stem_of(const std::string& result_path);

/// The file that `path` is a symbolic link to, even if that does not exist yet, or else `path`.
std::string link_target(std::string path);

/// "20240131T235959", in UTC, with "-2" and so on after it for the second `copy` of that second.
std::string time_in_name(Count nanoseconds, int copy);

/// Makes the folders of `path` that are missing.
void make_folders_for(const std::string& path);

/// Renames a file, in place of any called `to`.
void move_file(const std::string& from, const std::string& to);

/// Returns once the names in the folder of `path` are on the disk.
void sync_folder_of(const std::string& path);

}  // namespace skymill
