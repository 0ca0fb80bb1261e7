#include "io/keep/name_lock.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <thread>

#include "core/file.h"
#include "core/text.h"
#include "io/keep/names.h"

namespace skymill {
namespace {

constexpr auto lock_poll_interval = std::chrono::milliseconds(20);
constexpr Count polls_before_telling = 100;

std::string lock_folder(const std::filesystem::path& path) {
    return path.parent_path() / fmt::format(".{}{}", fingerprint(path.filename().string()), lock_ending);
}

}  // namespace

NameLock::NameLock(const std::string& path, const std::function<void()>& on_waiting)
    : path_(path), folder_(lock_folder(path)) {
    make_folders_for(path);
    const std::string mark = new_owner_mark();
    const Claim offered(hidden_name(path));
    if (mkdir(offered.path().c_str(), 0777) != 0) fail_with_errno(path, "write it");
    // The entry is kept fresh while it waits, or it would look abandoned on arriving.
    const Claim waiting(offered.path() + "/" + mark);
    File::create_new(waiting.path(), path);
    for (Count polls = 1; std::rename(offered.path().c_str(), folder_.c_str()) != 0; ++polls) {
        if (errno != ENOTEMPTY && errno != EEXIST) fail_with_errno(path, "lock it");
        if (!free_if_abandoned(folder_)) fail_with_errno(folder_, "remove this lock of a dead process");
        if (polls == polls_before_telling && on_waiting) on_waiting();
        std::this_thread::sleep_for(lock_poll_interval);
    }
    entry_.emplace(folder_ + "/" + mark);
}

NameLock::~NameLock() {
    entry_.reset();
    rmdir(folder_.c_str());
}

void NameLock::check_held() const {
    if (access(entry_->path().c_str(), F_OK) == 0) return;
    fail("{}: this process stood still for minutes, and another took the file over; run the command again", path_);
}

}  // namespace skymill
