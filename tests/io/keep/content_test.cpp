#include "io/keep/content.h"

#include <doctest/doctest.h>

#include <random>

#include "io/keep/stamp.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {
namespace {

/// The file `a`, of random bytes and dated long ago, and its mark.
struct Marked {
    explicit Marked(Count bytes) {
        std::string text(bytes, '\0');
        std::ranges::generate(text, [random = std::minstd_rand(1)]() mutable { return static_cast<char>(random()); });
        write_text_file(folder / "a", text);
        shell("touch -d 2020-01-01 a");
        mark = mark_file(describe_file(folder / "a"));
    }

    void shell(const std::string& command) const {
        REQUIRE(run_shell("cd " + shell_word(folder.path()) + " && " + command).status == 0);
    }

    /// Of the file `name` once `command` has run.
    Likeness after(const std::string& command, const std::string& name) const {
        shell(command);
        return compare(mark, describe_file(folder / name));
    }

    TemporaryFolder folder;
    FileMark mark;
};

/// It changes bytes that a digest of a large file does not take in.
std::string edit(const std::string& name) {
    return "printf edited | dd of=" + name + " bs=1 seek=30000 conv=notrunc status=none";
}

}  // namespace

TEST_CASE("a small file is known by all its content") {
    const Marked small(100'000);
    CHECK(small.after("cp a copy", "copy") == Likeness::same);
    CHECK(small.after(edit("copy"), "copy") == Likeness::other);
    CHECK(small.after("touch -r a copy", "copy") == Likeness::other);
    CHECK(small.after("cat a a >longer", "longer") == Likeness::grown);
    CHECK(small.after("head -c 99999 a >shorter", "shorter") == Likeness::other);
    CHECK(small.after("touch a", "a") == Likeness::same);
    CHECK(small.after("mv a moved", "moved") == Likeness::same);
    CHECK(small.after("true", "a") == Likeness::other);
}

TEST_CASE("a large file that may differ between its samples is never taken as the same") {
    const Marked large(9 << 20);
    CHECK(large.after("cp a copy", "copy") == Likeness::same);
    CHECK(large.after(edit("copy"), "copy") == Likeness::other);
    CHECK(large.after("touch -r a copy", "copy") == Likeness::other);
    CHECK(large.after("touch copy; cp -p a dated; " + edit("a"), "a") == Likeness::perhaps_edited);
    CHECK(large.after("rm a", "copy") == Likeness::perhaps_edited);
    CHECK(large.after("true", "dated") == Likeness::same);
    CHECK(large.after("touch -d '2020-01-01 00:00:00.5' dated", "dated") == Likeness::same);
}

TEST_CASE("growing, linking and moving away are not rewriting") {
    const Marked large(9 << 20);
    for (const char* command : {"ln a link", "echo more >>a", "rm a"}) {
        large.shell(command);
        CHECK(!was_rewritten(large.mark));
    }
    for (const std::string& command :
         {edit("a"), "touch -r a date; " + edit("a") + "; touch -r date a", edit("a") + "; echo >>a"}) {
        const Marked small(100'000);
        small.shell(command);
        CHECK(was_rewritten(small.mark));
    }
}

TEST_CASE("a stamp holds any name, and lets no export lead out of its folder") {
    const FileStatus file{.real_path = "/caf\xE9 \"1\"\\\nexports\n", .bytes = 5, .modified_nanoseconds = -7};
    Stamp stamp{"settings", MadeFrom::files, {{file, Digest{1, 4'000'000'000}}}};
    CHECK(!parse_stamp(stamp_text(stamp)).exports);
    stamp.exports = {{{".a b.csv", 3, {5, 6}}}};
    const Stamp read = parse_stamp(stamp_text(stamp));
    CHECK(read.files.at(0).status == file);
    CHECK(read.files.at(0).digest == Digest{1, 4'000'000'000});
    CHECK(read.exports->at(0).ending == ".a b.csv");
    stamp.exports->at(0).ending = "./../x";
    CHECK_CONTAINS(error_of([&] { parse_stamp(stamp_text(stamp)); }), "damaged");
}

TEST_CASE("the stamps of skymill 0.1 are read") {
    const Stamp stamp = parse_stamp("skymill 0.1.0 pipeline a kernels b\n12 34 /in/a b.dat\nwith 5 6 /in/a b.inf\n");
    CHECK(stamp.made_from == MadeFrom::files);
    CHECK(stamp.files.at(0).status == FileStatus{.real_path = "/in/a b.dat", .bytes = 12, .modified_nanoseconds = 34});
    CHECK(stamp.side_cars.at(0).status.real_path == "/in/a b.inf");
    CHECK(parse_stamp("skymill 0.1.0 pipeline a kernels b\n0 0 -\n").made_from == MadeFrom::pipe);
}

}  // namespace skymill::test
