#include "io/keep/pending_file.h"

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "io/keep/name_lock.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {
namespace {

using Names = std::vector<std::string>;

constexpr DerivedKind note{"a note", "note: "};

}  // namespace

TEST_CASE("a pending file has its name only once published") {
    const TemporaryFolder folder;
    for (const std::string& name : {std::string("a"), std::string(255, 'n')}) {
        publish_text_file(folder / name, note, "note: old");
        PendingFile(folder / name, note).file().write("note: abandoned");
        PendingFile first(folder / name, note);
        PendingFile second(folder / name, note);
        first.file().write("note: first");
        second.file().write("note: 2nd");
        CHECK(read_text_file(folder / name) == "note: old");
        second.publish();
        CHECK(read_text_file(folder / name) == "note: 2nd");
        first.publish();
        CHECK(read_text_file(folder / name) == "note: first");
    }
    CHECK(folder.files().size() == 2);
}

TEST_CASE("it replaces only an empty file or one of its kind, even one that came while it was written") {
    const TemporaryFolder folder;
    write_text_file(folder / "a", "");
    PendingFile pending(folder / "a", note);
    write_text_file(folder / "a", "a thesis");
    CHECK_CONTAINS(error_of([&] { pending.publish(); }), "a note would replace");
    CHECK_CONTAINS(error_of([&] { publish_text_file(folder / "a", note, "note: "); }), "which is not one");
    CHECK(read_text_file(folder / "a") == "a thesis");
}

TEST_CASE("it is written through a link") {
    const TemporaryFolder folder;
    std::filesystem::create_symlink("disk/a", folder / "link");
    publish_text_file(folder / "link", note, "note: new");
    CHECK(std::filesystem::is_symlink(folder / "link"));
    CHECK(read_text_file(folder / "disk/a") == "note: new");
}

TEST_CASE("the files and locks of a killed process are cleared, and those of a living one are not") {
    const TemporaryFolder folder;
    const pid_t child = fork();
    if (child == 0) {
        const PendingFile first(folder / "a", note);
        const PendingFile second(folder / "b", note);
        const NameLock lock(folder / "a");
        raise(SIGKILL);
    }
    REQUIRE(waitpid(child, nullptr, 0) == child);
    CHECK(folder.files().size() == 3);
    write_text_file(folder / ".download.partial", "another program's");
    PendingFile living(folder / "a", note);
    remove_abandoned_beside(folder / "a");
    NameLock(folder / "a").check_held();
    living.publish();
    CHECK(folder.files() == Names{".download.partial", "a"});
}

TEST_CASE("a lock that was freed behind its holder's back is known to be lost") {
    const TemporaryFolder folder;
    const NameLock lock(folder / "a");
    std::filesystem::remove(folder / folder.files().at(0));
    CHECK_CONTAINS(error_of([&] { lock.check_held(); }), "another took the file over");
}

TEST_CASE("a name that cannot be a file is refused at the start") {
    const TemporaryFolder folder;
    write_text_file(folder / "a", "");
    CHECK_CONTAINS(error_of([&] { PendingFile(folder / "a/b", note).publish(); }), "cannot make its folder");
    CHECK_CONTAINS(error_of([&] { PendingFile(folder.path(), note).publish(); }), "it is a folder");
}

}  // namespace skymill::test
