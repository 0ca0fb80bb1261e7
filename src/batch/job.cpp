#include "batch/job.h"

#include <array>

#include "io/read/joined.h"

namespace skymill {

Count Job::bytes() const {
    Count sum = side_car_bytes;
    for (const FileStatus& file : files) sum += file.bytes;
    return sum;
}

std::string_view kind_name(Outcome::Kind kind) {
    constexpr std::array names{"done", "skipped", "failed", "interrupted"};
    return names.at(static_cast<std::size_t>(kind));
}

std::unique_ptr<Reader> open_job(const Job& job, const InputOptions& options, const std::stop_token& stop) {
    if (!job.fault.empty()) throw Error(job.fault);
    if (job.files.size() == 1) return open_recording(job.files[0].path, options, stop);
    std::vector<std::string> paths(job.files.size());
    std::ranges::transform(job.files, paths.begin(), &FileStatus::path);
    return open_joined(paths, options);
}

}  // namespace skymill
