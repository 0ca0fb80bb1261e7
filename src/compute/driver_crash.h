#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "compute/device_list.h"

namespace skymill {

/// Gets the message about a crash. It runs in a signal handler.
using CrashReporter = void (*)(const char* message);

/// A CrashReporter that writes to standard error.
void print_crash(const char* message);

/// From here on, a driver that crashes under a CompilerWatch ends the process with a message and the exit status 1.
/// The process cannot go on, because the driver's locks and memory are in an unknown state.
void report_driver_crashes(CrashReporter reporter);

/// Lives while the driver of `device` compiles `what`. Compilers that are built on LLVM put their own signal handlers
/// in place of the program's, so this also puts the program's back.
class CompilerWatch {
public:
    CompilerWatch(const DeviceInfo& device, std::string_view what);
    CompilerWatch(const CompilerWatch&) = delete;
    CompilerWatch& operator=(const CompilerWatch&) = delete;
    ~CompilerWatch();

private:
    std::string activity_;
    const char* outer_activity_;
    /// The handler needs a stack of its own when the compiler has overflowed the thread's.
    std::vector<std::byte> spare_stack_;
    stack_t earlier_stack_{};
};

/// While one of these lives, a crash waits before it ends the process, for a minute at most. It protects work that is
/// nearly safe, such as a result that is being closed on another thread.
class CrashDelay {
public:
    CrashDelay();
    CrashDelay(const CrashDelay&) = delete;
    CrashDelay& operator=(const CrashDelay&) = delete;
    ~CrashDelay();
};

}  // namespace skymill
