#pragma once

#include <string>

namespace skymill {

/// Some damage makes the HDF5 library crash or loop for ever, which would end a whole batch. While this object lives,
/// each HDF5 recording is first opened in a second process, so that such a file only fails.
///
/// Make one before there are any threads: it forks.
class ProbeProcess {
public:
    ProbeProcess();
    ProbeProcess(const ProbeProcess&) = delete;
    ProbeProcess& operator=(const ProbeProcess&) = delete;
    ~ProbeProcess() { end(); }

    /// For a program that exits without destroying it.
    static void end();
};

/// Calls `task(argument)` in that process, if there is one. Throws Error with the message of what it throws, or, naming
/// the file `path`, if it crashes or does not end.
void run_in_probe_process(void (*task)(const std::string&), const std::string& argument, const std::string& path);

}  // namespace skymill
