#include "support/program.h"

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "core/file.h"
#include "support/files.h"

namespace skymill::test {

std::string shell_word(const std::string& word) {
    std::string result = "'";
    for (const char letter : word) result += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    return result + "'";
}

ProgramRun run_shell(const std::string& command) {
    const TemporaryFolder folder;
    const std::string line = fmt::format("SKYMILL={} bash -c {} >{} 2>{} </dev/null", shell_word(program_path()),
                                         shell_word(command), shell_word(folder / "out"), shell_word(folder / "err"));
    const int status = std::system(line.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_text_file(folder / "out"),
            read_text_file(folder / "err")};
}

ProgramRun run_skymill(const std::vector<std::string>& arguments) {
    std::string command = "\"$SKYMILL\"";
    for (const auto& argument : arguments) command += " " + shell_word(argument);
    return run_shell(command);
}

std::string with_fault(const std::string& fault) {
    const auto library = std::filesystem::path(program_path()).parent_path() / "tests/libopencl_faults.so";
    return fmt::format("ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD={} {}", shell_word(library),
                       fault);
}

std::string on_cluster(const std::string& settings) {
    const auto library = std::filesystem::path(program_path()).parent_path() / "tests/libcluster_faults.so";
    return fmt::format("{} LD_PRELOAD=$LD_PRELOAD:{} {}", with_fault(""), shell_word(library), settings);
}

}  // namespace skymill::test
