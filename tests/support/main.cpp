#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>

#include "support/files.h"

int main(int count, char** words) {
    if (skymill::test::no_recordings()) {
        std::puts("SKYMILL_RECORDINGS is not set: the tests on telescope recordings are skipped.");
    }
    return doctest::Context(count, words).run();
}
