#pragma once

#include <functional>
#include <optional>
#include <string>

#include "io/keep/claim.h"

namespace skymill {

/// The sole right to change what is under one file name, among all processes on all machines.
///
/// It needs no file locks. The lock is a hidden folder that holds one entry, named for its owner. It is taken by
/// renaming such a folder into place, which every file system refuses while a folder with an entry is there. A dead
/// owner's lock is freed by removing that owner's entry, which cannot harm whoever took the lock in the meantime.
class NameLock {
public:
    /// Waits for as long as another living process holds the name. `on_waiting` is called once if that takes long.
    explicit NameLock(const std::string& path, const std::function<void()>& on_waiting = {});
    NameLock(const NameLock&) = delete;
    NameLock& operator=(const NameLock&) = delete;
    ~NameLock();

    /// Throws Error if this process stood still for so long that another took it for dead and freed the lock.
    void check_held() const;

private:
    std::string path_;
    std::string folder_;
    std::optional<Claim> entry_;
};

}  // namespace skymill
