#include "selftest/child_process.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "core/error.h"

namespace skymill {

std::shared_ptr<void> memory_shared_with_children(std::size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) fail("cannot share memory with a child process: {}", std::strerror(errno));
    return {memory, [bytes](void* start) { munmap(start, bytes); }};
}

std::string run_in_child(const std::function<void()>& work) {
    std::fflush(nullptr);
    // Where SIGCHLD is ignored, the system does not say how a child ended.
    std::signal(SIGCHLD, SIG_DFL);
    const pid_t child = fork();
    if (child < 0) fail("cannot start a child process: {}", std::strerror(errno));
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        work();
        std::fflush(nullptr);
        _exit(0);
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR) fail("cannot wait for a child process: {}", std::strerror(errno));
    }
    return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace skymill
