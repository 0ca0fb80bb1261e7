// Preloaded into the program, this stands in for a cluster's nodes and file system, and for a process that is killed.
//
//   CLUSTER_LOCKS    `local`: every lock is granted, as between nodes with local locks; `none`: every lock fails
//   CLUSTER_NODE     the name of the machine
//   CLUSTER_JOURNAL  a file that gets a line for each fsync and rename
//   CLUSTER_KILL_AT  the number of the write at which the process is killed
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

template <typename Function>
Function* next_function(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int lock_status() {
    if (std::getenv("CLUSTER_LOCKS") == std::string("local")) return 0;
    errno = ENOLCK;
    return -1;
}

void enter_in_journal(const std::string& line) {
    if (const char* journal = std::getenv("CLUSTER_JOURNAL")) std::ofstream(journal, std::ios::app) << line + "\n";
}

int control(const char* name, int descriptor, int command, void* argument) {
    const bool locks = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK || command == F_OFD_SETLKW;
    if (locks && std::getenv("CLUSTER_LOCKS") != nullptr) return lock_status();
    return next_function<int(int, int, ...)>(name)(descriptor, command, argument);
}

}  // namespace

extern "C" {

int flock(int descriptor, int operation) noexcept {
    if (std::getenv("CLUSTER_LOCKS") != nullptr) return lock_status();
    return next_function<int(int, int)>(__func__)(descriptor, operation);
}

int fcntl(int descriptor, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void* argument = va_arg(rest, void*);
    va_end(rest);
    return control(__func__, descriptor, command, argument);
}

int uname(utsname* system) noexcept {
    const int status = next_function<int(utsname*)>(__func__)(system);
    if (const char* node = std::getenv("CLUSTER_NODE"))
        std::snprintf(system->nodename, sizeof system->nodename, "%s", node);
    return status;
}

int fsync(int descriptor) {
    const int status = next_function<int(int)>(__func__)(descriptor);
    enter_in_journal("fsync " + std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor)).string());
    return status;
}

int rename(const char* from, const char* to) noexcept {
    enter_in_journal(std::string("rename ") + from + " " + to);
    return next_function<int(const char*, const char*)>(__func__)(from, to);
}

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
    static std::atomic<long> writes = 0;
    const char* fatal = std::getenv("CLUSTER_KILL_AT");
    if (fatal != nullptr && ++writes == std::strtol(fatal, nullptr, 10)) std::raise(SIGKILL);
    return next_function<ssize_t(int, const void*, size_t, off_t)>(__func__)(descriptor, bytes, count, offset);
}
}
