#include "io/keep/pending_file.h"

#include <filesystem>

#include "io/keep/names.h"

namespace skymill {
namespace {

std::string prepared_path(const std::string& path, const DerivedKind& kind) {
    check_may_replace(path, kind);
    std::string target = link_target(path);
    make_folders_for(target);
    return target;
}

}  // namespace

PendingFile::PendingFile(const std::string& path, DerivedKind kind)
    : kind_(kind),
      path_(prepared_path(path, kind)),
      hidden_(hidden_name(path_)),
      file_(File::create_new(hidden_.path(), path)) {}

void PendingFile::publish() {
    file_.sync();
    file_.close();
    check_may_replace(path_, kind_);
    move_file(hidden_.path(), path_);
}

void publish_text_file(const std::string& path, DerivedKind kind, std::string_view text) {
    PendingFile pending(path, kind);
    pending.file().write(text);
    pending.publish();
}

void remove_abandoned_beside(const std::string& path) {
    remove_abandoned_files(std::filesystem::path(link_target(path)).parent_path());
}

}  // namespace skymill
