#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/file.h"

namespace skymill {

/// A file that is written under a hidden name in its final folder, and renamed when whole. Destroying it before
/// `publish` removes it. The hidden name is locked, so several processes may write one final name (the last to publish
/// wins), and what a killed process left is cleared by the next writer of that name.
class PendingFile {
public:
    /// Makes the folders of `path` that are missing.
    explicit PendingFile(std::string path);
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;
    ~PendingFile();

    const std::string& path() const { return path_; }
    /// For a library that opens files by name. It must write that very file, not put another in its place.
    const std::string& temporary_path() const { return claim_.path; }
    /// Its messages give the final name.
    const File& file() const { return *file_; }

    /// Closes the file and gives it its final name, replacing any file of that name.
    void publish();

private:
    /// A hidden name, and the descriptor that holds its lock. The name is removed unless `path` is emptied first.
    struct Claim {
        explicit Claim(const std::string& final_path);
        Claim(const Claim&) = delete;
        Claim& operator=(const Claim&) = delete;
        ~Claim();

        std::string path;
        int descriptor = -1;
    };

    std::string path_;
    Claim claim_;
    std::optional<File> file_;
};

/// Any number of files that appear together, with the guarantees of PendingFile and one descriptor between them.
class PendingFiles {
public:
    /// The files go to the folder of `key`, a path that is the same for every run that writes them.
    explicit PendingFiles(const std::string& key);
    ~PendingFiles();

    /// The empty file that is to be called `name`. Throws Error if the name was given before.
    File add(const std::string& name);
    /// A file that was added, to write more of it.
    File reopen(const std::string& name) const;
    void publish();

private:
    std::string final_path(const std::string& name) const;
    std::string staged_path(const std::string& name) const;

    PendingFile lock_;
    std::set<std::string> names_;
};

/// Removes what killed processes left of the files `paths`, listing each folder once.
void remove_abandoned_files(const std::vector<std::string>& paths);

/// Removes every file that this process has not yet published, for when it must end without unwinding.
void discard_pending_files();

/// Writes `text` as the file `path`, all or nothing.
void publish_text_file(const std::string& path, std::string_view text);

}  // namespace skymill
