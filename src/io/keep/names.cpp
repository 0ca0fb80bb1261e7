#include "io/keep/names.h"

#include <fmt/chrono.h>

#include <cstdio>
#include <filesystem>

#include "core/file.h"

namespace skymill {

bool is_superseded(const std::string& path) {
    return std::filesystem::path(path).parent_path().filename() == superseded_folder;
}

std::string stem_of(const std::string& result_path) {
    return result_path.ends_with(".h5") ? result_path.substr(0, result_path.size() - 3) : result_path;
}

std::string link_target(std::string path) {
    constexpr int most_links = 40;
    for (int links = 0; links < most_links; ++links) {
        std::error_code is_no_link;
        const std::filesystem::path target = std::filesystem::read_symlink(path, is_no_link);
        if (is_no_link) return path;
        path = std::filesystem::path(path).parent_path() / target;
    }
    fail("{}: cannot write it: its links form a loop", path);
}

std::string time_in_name(Count nanoseconds, int copy) {
    const std::time_t seconds = nanoseconds / 1'000'000'000;
    return fmt::format("{:%Y%m%dT%H%M%S}{}", fmt::gmtime(seconds), copy > 1 ? fmt::format("-{}", copy) : "");
}

void make_folders_for(const std::string& path) {
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    std::error_code error;
    if (!folder.empty()) std::filesystem::create_directories(folder, error);
    if (error) fail("{}: cannot make its folder: {}; write elsewhere", path, error.message());
}

void move_file(const std::string& from, const std::string& to) {
    if (std::rename(from.c_str(), to.c_str()) != 0) fail_with_errno(to, "write it");
}

void sync_folder_of(const std::string& path) {
    File::open(std::filesystem::path(path).replace_filename(".")).sync();
}

}  // namespace skymill
