#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "support/program.h"

/// For a test that kills a process which runs the test's own code. It starts with
///
///     if (const char* task = task_of_rerun()) return do_and_die(task);
namespace skymill::test {

/// A command that runs the current test again in another process, with `prefix` before the program. The
/// test's name must have no comma.
inline std::string rerun_command(const std::string& task, const std::string& prefix = "") {
    return fmt::format("SKYMILL_TEST_TASK={} {} {} --test-case={}", shell_word(task), prefix,
                       shell_word(std::filesystem::read_symlink("/proc/self/exe")),
                       shell_word(doctest::getContextOptions()->currentTest->m_name));
}

/// Null in the process that the user started.
inline const char* task_of_rerun() {
    return std::getenv("SKYMILL_TEST_TASK");
}

}  // namespace skymill::test
