#include "io/keep/claim.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <mutex>
#include <set>
#include <sstream>
#include <thread>
#include <vector>

#include "core/error.h"
#include "core/file_status.h"
#include "core/text.h"

namespace skymill {
namespace {

namespace fs = std::filesystem;

constexpr auto touch_interval = std::chrono::seconds(10);
/// NFS may show a time that is a minute old, and the clocks of two nodes may differ by a little more.
constexpr auto silence_of_the_dead = std::chrono::minutes(5);

constexpr std::string_view hidden_ending = ".partial";
/// A longer name would leave no room for the mark.
constexpr std::size_t longest_shown_name = 150;

/// The same for exactly those processes that can look each other up by number.
const std::string& machine_mark() {
    static const std::string mark = [] {
        std::string boot;
        std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
        utsname system{};
        uname(&system);
        std::error_code ignored;
        return fingerprint(boot + system.nodename + fs::read_symlink("/proc/self/ns/pid", ignored).string());
    }();
    return mark;
}

struct ProcessState {
    bool is_zombie = false;
    /// In ticks since the machine started; it tells apart two processes of one number. Empty where it is not shown.
    std::string start;
};

ProcessState state_of(pid_t process) {
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), line);
    // The fields are counted from the end of the program's name, which may hold anything.
    std::istringstream after_name(line.substr(line.rfind(')') + 1));
    const std::vector<std::string> fields(std::istream_iterator<std::string>(after_name), {});
    constexpr std::size_t start_field = 19;
    return fields.size() > start_field ? ProcessState{fields[0] == "Z", fields[start_field]} : ProcessState{};
}

bool is_dead(pid_t process, const std::string& start) {
    if (kill(process, 0) != 0 && errno == ESRCH) return true;
    const ProcessState state = state_of(process);
    return state.is_zombie || (!state.start.empty() && state.start != start);
}

bool has_fallen_silent(const std::string& path) {
    const FileStatus file = describe_file(path, path);
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return file.exists && now - std::chrono::nanoseconds(file.modified_nanoseconds) > silence_of_the_dead;
}

void remove_with_contents(const std::string& path) {
    std::error_code ignored;
    fs::remove_all(path, ignored);
}

/// The claims of this process, and the thread that touches them.
class Claims {
public:
    void add(const std::string& path) {
        const std::scoped_lock lock(mutex_);
        paths_.insert(path);
    }

    void drop(const std::string& path) {
        const std::scoped_lock lock(mutex_);
        paths_.erase(path);
    }

    std::set<std::string> all() {
        const std::scoped_lock lock(mutex_);
        return paths_;
    }

private:
    void keep_touching(const std::stop_token& stop) {
        std::mutex sleeping;
        std::unique_lock lock(sleeping);
        std::condition_variable_any timer;
        while (!timer.wait_for(lock, stop, touch_interval, [&] { return stop.stop_requested(); })) {
            for (const std::string& path : all()) utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
        }
    }

    std::mutex mutex_;
    std::set<std::string> paths_;
    std::jthread toucher_{[this](const std::stop_token& stop) { keep_touching(stop); }};
};

Claims& claims() {
    static Claims all;
    return all;
}

}  // namespace

std::string new_owner_mark() {
    static std::atomic<Count> serial = 0;
    return fmt::format("{}-{}-0{}-{}", machine_mark(), getpid(), state_of(getpid()).start, serial++);
}

bool is_abandoned(const std::string& path, std::string_view mark) {
    std::string words(mark);
    std::ranges::replace(words, '-', ' ');
    std::string machine;
    pid_t process = 0;
    Count start = 0;
    Count serial = 0;
    std::istringstream fields(words);
    if (!(fields >> machine >> process >> start >> serial) || machine.size() != machine_mark().size()) return false;
    return machine == machine_mark() ? is_dead(process, std::to_string(start)) : has_fallen_silent(path);
}

Claim::Claim(std::string path) : path_(std::move(path)) {
    claims().add(path_);
}

Claim::~Claim() {
    claims().drop(path_);
    remove_with_contents(path_);
}

std::string hidden_name(const std::string& path) {
    const std::string name = fs::path(path).filename().string().substr(0, longest_shown_name);
    return fs::path(path).replace_filename(fmt::format(".{}.{}{}", name, new_owner_mark(), hidden_ending));
}

bool free_if_abandoned(const std::string& lock) {
    std::error_code error;
    for (fs::directory_iterator entry(lock, error), end; entry != end; entry.increment(error)) {
        const std::string owner = entry->path();
        if (!is_abandoned(owner, entry->path().filename().string())) continue;
        if (unlink(owner.c_str()) != 0 && errno != ENOENT) return false;
    }
    // This does nothing to a folder that has an owner.
    rmdir(lock.c_str());
    return true;
}

void remove_abandoned_files(const std::string& folder) {
    std::error_code error;
    for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end; entry != end;
         entry.increment(error)) {
        const std::string& path = entry->path().native();
        if (path.ends_with(lock_ending)) free_if_abandoned(path);
        if (!path.ends_with(hidden_ending) || path[path.rfind('/') + 1] != '.') continue;
        const std::string_view marked(path.data(), path.size() - hidden_ending.size());
        if (is_abandoned(path, marked.substr(marked.rfind('.') + 1))) remove_with_contents(path);
    }
}

void discard_claims() {
    for (const std::string& path : claims().all()) remove_with_contents(path);
}

}  // namespace skymill
