#pragma once

#include <string>

#include "core/file.h"
#include "io/keep/claim.h"
#include "io/keep/replacing.h"

namespace skymill {

/// A report, plot, list or trace. It is written under a hidden name in its final folder, and renamed once it is whole
/// and on the disk. Destroying it before `publish` removes it. Of several writers of one name, the last to publish
/// wins.
class PendingFile {
public:
    /// Makes the folders of `path` that are missing, and follows a link. Throws as `check_may_replace` does.
    PendingFile(const std::string& path, DerivedKind kind);

    /// Its messages give the final name.
    const File& file() const { return file_; }

    void publish();

private:
    DerivedKind kind_;
    std::string path_;
    Claim hidden_;
    File file_;
};

/// Writes `text` as the file `path`, all or nothing.
void publish_text_file(const std::string& path, DerivedKind kind, std::string_view text);

/// Removes what killed processes left in the folder of `path`, or of the file that it links to.
void remove_abandoned_beside(const std::string& path);

}  // namespace skymill
