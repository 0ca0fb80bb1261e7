#pragma once

#include <string>
#include <string_view>

/// Which process a hidden file belongs to, and whether that process still lives.
///
/// File locks cannot tell: on many cluster file systems they are local to a node, or fail. So the owner is written in
/// the file's name. On the owner's machine the process itself is looked for. From other machines it is known to live
/// because it touches its files every few seconds.
namespace skymill {

/// A word that names this process, and is different at each call. It has no dot and no slash.
std::string new_owner_mark();

/// Whether the process that `mark` names, which made `path`, is dead. False for a word that is no mark.
bool is_abandoned(const std::string& path, std::string_view mark);

/// A hidden file or folder of this process. It is kept fresh while this object lives, and is then removed.
class Claim {
public:
    explicit Claim(std::string path);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    const std::string& path() const { return path_; }

private:
    std::string path_;
};

/// A name in the folder of `path` that is hidden, has this process's mark, and is no other file's.
std::string hidden_name(const std::string& path);

/// How the folders of NameLock end. Each has one entry, whose name is its owner's mark.
inline constexpr std::string_view lock_ending = ".skymill-lock";

/// Removes such a folder if its owner is dead. False if it should have been removed and could not be.
bool free_if_abandoned(const std::string& lock);

/// Removes the hidden files and the locks that dead processes left in `folder`.
void remove_abandoned_files(const std::string& folder);

/// Removes all that this process has claimed, for when it must end without unwinding.
void discard_claims();

}  // namespace skymill
