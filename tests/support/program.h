#pragma once

#include <string>
#include <vector>

namespace skymill::test {

struct ProgramRun {
    int status = 0;  ///< 128 + the signal, if one ended it.
    std::string out;
    std::string err;
};

/// Runs a bash command line, in which "$SKYMILL" is the built program.
ProgramRun run_shell(const std::string& command);

/// Runs the built program; each argument reaches it as it is.
ProgramRun run_skymill(const std::vector<std::string>& arguments);

/// `word` as one word of a shell command.
std::string shell_word(const std::string& word);

/// What to put before a command so that `fault` strikes it; see faults/opencl_faults.cpp.
std::string with_fault(const std::string& fault);

/// The same, and with the `settings` of faults/cluster_faults.cpp.
std::string on_cluster(const std::string& settings);

inline bool contains(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

/// The message of what `action` throws, or "" if it throws nothing.
template <typename Action>
std::string error_of(Action action) {
    try {
        action();
    } catch (const std::exception& error) {
        return error.what();
    }
    return "";
}

}  // namespace skymill::test

/// Shows `text` when it lacks `part`.
#define CHECK_CONTAINS(text, part)                              \
    do {                                                        \
        const std::string checked_text{std::string_view(text)}; \
        INFO(checked_text);                                     \
        CHECK(skymill::test::contains(checked_text, part));     \
    } while (false)
