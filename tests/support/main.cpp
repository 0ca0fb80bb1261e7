#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>

#include "support/files.h"

int main(int count, char** words) {
    if (skymill::test::no_recordings()) {
        std::puts("SKYMILL_RECORDINGS is not set: the tests on telescope recordings are skipped.");
    }
    // To save a program, PoCL compiles it a second time. Its own cache still serves.
    setenv("SKYMILL_CACHE_DIR", "off", 0);
    return doctest::Context(count, words).run();
}
