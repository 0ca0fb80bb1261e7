#include "batch/job.h"

#include <sys/stat.h>

#include <array>
#include <filesystem>

#include "io/read/joined.h"

namespace skymill {

Count Job::bytes() const {
    Count sum = side_car_bytes;
    for (const InputFile& file : files) sum += file.bytes;
    return sum;
}

std::string_view kind_name(Outcome::Kind kind) {
    constexpr std::array names{"done", "skipped", "failed", "interrupted"};
    return names.at(static_cast<std::size_t>(kind));
}

InputFile describe_file(const std::string& path, std::string real_path) {
    if (path == "-") return {.path = path, .real_path = path, .is_pipe = true};
    std::error_code error;
    if (real_path.empty()) real_path = std::filesystem::canonical(path, error);
    if (error) real_path = std::filesystem::absolute(path, error).lexically_normal();
    InputFile file{path, std::move(real_path)};
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return file;
    file.is_folder = S_ISDIR(status.st_mode);
    file.is_pipe = !file.is_folder && !S_ISREG(status.st_mode);
    file.bytes = status.st_size;
    file.modified_nanoseconds = status.st_mtim.tv_sec * Count{1'000'000'000} + status.st_mtim.tv_nsec;
    return file;
}

std::unique_ptr<Reader> open_job(const Job& job, const InputOptions& options) {
    if (!job.fault.empty()) throw Error(job.fault);
    if (job.files.size() == 1) return open_recording(job.files[0].path, options);
    std::vector<std::string> paths(job.files.size());
    std::ranges::transform(job.files, paths.begin(), &InputFile::path);
    return open_joined(paths, options);
}

}  // namespace skymill
