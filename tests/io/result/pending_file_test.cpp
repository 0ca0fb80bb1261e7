#include "io/result/pending_file.h"

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/files.h"
#include "support/program.h"

using namespace skymill;
using namespace skymill::test;

using Names = std::vector<std::string>;

TEST_CASE("a pending file has its name only once published") {
    const TemporaryFolder folder;
    for (const std::string& name : {std::string("a"), std::string(255, 'n')}) {
        publish_text_file(folder / name, "old");
        PendingFile(folder / name).file().write("abandoned");
        PendingFile first(folder / name);
        PendingFile second(folder / name);
        first.file().write("first");
        second.file().write("2nd");
        CHECK(read_text_file(folder / name) == "old");
        second.publish();
        CHECK(read_text_file(folder / name) == "2nd");
        first.publish();
        CHECK(read_text_file(folder / name) == "first");
    }
    CHECK(folder.files().size() == 2);
}

TEST_CASE("what a killed process left is cleared by the next writer") {
    const TemporaryFolder folder;
    const pid_t child = fork();
    if (child == 0) {
        const PendingFile first(folder / "a");
        const PendingFile second(folder / "a");
        PendingFiles many(folder / "a");
        many.add("b").write("b");
        raise(SIGKILL);
    }
    REQUIRE(waitpid(child, nullptr, 0) == child);
    CHECK(folder.files().size() == 4);
    publish_text_file(folder / "a", "whole");
    CHECK(folder.files() == Names{"a"});
}

TEST_CASE("pending files appear together") {
    const TemporaryFolder folder;
    for (const bool published : {false, true}) {
        {
            PendingFiles files(folder / "key");
            files.add("a").write("a");
            files.add("b").write("b");
            CHECK_CONTAINS(error_of([&] { files.add("a"); }), "two files");
            if (published) files.publish();
        }
        CHECK(folder.files() == (published ? Names{"a", "b"} : Names{}));
    }
}

TEST_CASE("a name that cannot be a file is refused at the start") {
    const TemporaryFolder folder;
    publish_text_file(folder / "a", "");
    CHECK_CONTAINS(error_of([&] { PendingFile(folder / "a/b").publish(); }), "cannot make its folder");
    CHECK_CONTAINS(error_of([&] { PendingFile(folder.path()).publish(); }), "it is a folder");
}
