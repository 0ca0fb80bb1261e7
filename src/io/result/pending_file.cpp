#include "io/result/pending_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>

#include "core/error.h"
#include "core/text.h"

namespace skymill {
namespace {

namespace fs = std::filesystem;

/// The hidden names of one final name are few, so that all can be checked without listing the folder.
constexpr int hidden_names = 16;
/// Longer names leave no room for the suffix.
constexpr std::size_t longest_plain_name = 200;

std::error_code last_error() {
    return {errno, std::generic_category()};
}

std::string hidden_name(const fs::path& path, int index) {
    std::string name = path.filename();
    if (name.size() > longest_plain_name) name = fingerprint(name);
    return path.parent_path() / fmt::format(".{}.{}partial", name, index == 0 ? "" : std::to_string(index) + ".");
}

std::string staging_folder(const std::string& hidden) {
    return hidden + ".d";
}

enum class Lock { held, lost, unsupported };

/// The lock belongs to the open file, so it also keeps threads apart; unlike flock, it does not shut out HDF5 readers.
Lock take_lock(int descriptor, const std::string& path) {
    struct flock whole {};
    whole.l_type = F_WRLCK;
    if (fcntl(descriptor, F_OFD_SETLK, &whole) != 0) {
        return errno == EAGAIN || errno == EACCES ? Lock::lost : Lock::unsupported;
    }
    // Its last holder may have renamed or removed the file since it was opened.
    struct stat opened {};
    struct stat named {};
    const bool same = fstat(descriptor, &opened) == 0 && lstat(path.c_str(), &named) == 0 &&
                      opened.st_ino == named.st_ino && opened.st_dev == named.st_dev;
    return same ? Lock::held : Lock::lost;
}

void remove_hidden(const std::string& path) {
    std::error_code ignored;
    fs::remove_all(staging_folder(path), ignored);
    fs::remove(path, ignored);
}

void remove_if_abandoned(const std::string& path) {
    const int descriptor = open(path.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) return;
    if (take_lock(descriptor, path) == Lock::held) remove_hidden(path);
    close(descriptor);
}

/// The hidden names that this process holds.
struct HeldNames {
    std::mutex mutex;
    std::set<std::string> paths;
};

HeldNames& held_names() {
    static HeldNames names;
    return names;
}

void note_held(const std::string& path, bool held) {
    const std::scoped_lock guard(held_names().mutex);
    held ? void(held_names().paths.insert(path)) : void(held_names().paths.erase(path));
}

std::set<std::string> hidden_files_in(const std::string& folder) {
    std::set<std::string> found;
    std::error_code error;
    for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end; entry != end;
         entry.increment(error)) {
        if (entry->path().native().ends_with(".partial")) found.insert(entry->path().filename());
    }
    return found;
}

void give_final_name(const std::string& temporary, const std::string& path) {
    if (std::rename(temporary.c_str(), path.c_str()) != 0)
        fail("{}: cannot write it: {}", path, last_error().message());
}

/// Renaming would put a plain file in the place of a device or a pipe.
void check_replaceable(const fs::path& path) {
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    if (!path.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
        fail("{}: cannot write it: it is a folder, a pipe or a device; name a file", path.string());
    }
}

}  // namespace

PendingFile::Claim::Claim(const std::string& final_path) {
    const fs::path target = final_path;
    check_replaceable(target);
    std::error_code error;
    if (target.has_parent_path()) fs::create_directories(target.parent_path(), error);
    if (error) fail("{}: cannot make its folder: {}; write elsewhere", final_path, error.message());

    for (int index = 0; index < hidden_names; ++index) remove_if_abandoned(hidden_name(target, index));
    for (int index = 0; index < hidden_names; ++index) {
        path = hidden_name(target, index);
        descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0) {
            if (errno == EEXIST) continue;
            fail("{}: cannot create it: {}; write elsewhere", final_path, last_error().message());
        }
        if (take_lock(descriptor, path) != Lock::lost) {
            note_held(path, true);
            return;
        }
        close(descriptor);
    }
    fail("{}: {} other runs are writing it; if none is, remove {} and the files named like it", final_path,
         hidden_names, hidden_name(target, 0));
}

PendingFile::Claim::~Claim() {
    note_held(path, false);
    if (!path.empty()) remove_hidden(path);
    close(descriptor);
}

// Opening the claimed file again to truncate it would make ext4 flush it to disk when it is closed.
PendingFile::PendingFile(std::string path)
    : path_(std::move(path)), claim_(path_), file_(File::adopt(fcntl(claim_.descriptor, F_DUPFD_CLOEXEC, 0), path_)) {}

PendingFile::~PendingFile() = default;

void PendingFile::publish() {
    file_->close();
    note_held(claim_.path, false);
    give_final_name(claim_.path, path_);
    claim_.path.clear();
}

PendingFiles::PendingFiles(const std::string& key) : lock_(key) {
    if (mkdir(staging_folder(lock_.temporary_path()).c_str(), 0777) != 0 && errno != EEXIST) {
        fail("{}: cannot make a folder beside it: {}", key, last_error().message());
    }
}

PendingFiles::~PendingFiles() = default;

std::string PendingFiles::final_path(const std::string& name) const {
    return fs::path(lock_.path()).replace_filename(name);
}

std::string PendingFiles::staged_path(const std::string& name) const {
    return staging_folder(lock_.temporary_path()) + "/" + name;
}

File PendingFiles::add(const std::string& name) {
    const std::string path = final_path(name);
    if (name.find('/') != std::string::npos) fail("{}: a file name cannot hold '/'", name);
    if (!names_.insert(name).second) fail("{}: two files would have this name", path);
    check_replaceable(path);
    return File::adopt(open(staged_path(name).c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), path);
}

File PendingFiles::reopen(const std::string& name) const {
    const std::string path = final_path(name);
    return File::adopt(open(staged_path(name).c_str(), O_RDWR | O_CLOEXEC), path);
}

void PendingFiles::publish() {
    for (const std::string& name : names_) give_final_name(staged_path(name), final_path(name));
    names_.clear();
}

void remove_abandoned_files(const std::vector<std::string>& paths) {
    std::map<std::string, std::set<std::string>> hidden_by_folder;
    for (const std::string& path : paths) {
        const auto [folder, is_new] = hidden_by_folder.try_emplace(path.substr(0, path.rfind('/') + 1));
        if (is_new) folder->second = hidden_files_in(folder->first);
        for (int index = 0; index < hidden_names && !folder->second.empty(); ++index) {
            const std::string name = hidden_name(path.substr(folder->first.size()), index);
            if (folder->second.erase(name) > 0) remove_if_abandoned(folder->first + name);
        }
    }
}

void discard_pending_files() {
    const std::scoped_lock guard(held_names().mutex);
    for (const std::string& path : held_names().paths) remove_hidden(path);
}

void publish_text_file(const std::string& path, std::string_view text) {
    PendingFile pending(path);
    pending.file().write(text);
    pending.publish();
}

}  // namespace skymill
