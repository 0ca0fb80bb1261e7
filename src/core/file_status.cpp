#include "core/file_status.h"

#include <sys/stat.h>

#include <filesystem>

namespace skymill {

FileStatus describe_file(const std::string& path, std::string real_path) {
    if (path == "-") return {.path = path, .real_path = path, .exists = true, .is_pipe = true};
    std::error_code error;
    if (real_path.empty()) real_path = std::filesystem::canonical(path, error);
    if (error) real_path = std::filesystem::absolute(path, error).lexically_normal();
    FileStatus file{path, std::move(real_path)};
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return file;
    const auto nanoseconds = [](timespec time) { return time.tv_sec * Count{1'000'000'000} + time.tv_nsec; };
    file.exists = true;
    file.is_folder = S_ISDIR(status.st_mode);
    file.is_pipe = !file.is_folder && !S_ISREG(status.st_mode);
    file.bytes = status.st_size;
    file.modified_nanoseconds = nanoseconds(status.st_mtim);
    file.changed_nanoseconds = nanoseconds(status.st_ctim);
    file.inode = static_cast<Count>(status.st_ino);
    return file;
}

}  // namespace skymill
