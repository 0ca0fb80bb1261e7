#pragma once

#include <mutex>
#include <string>

/// How results are opened when many threads read many files, any of which may be damaged.
namespace skymill::report {

std::mutex& reading_mutex();

/// Returns `read()`, made while no other thread is in such a call. HDF5 does one call at a time anyway; this way
/// threads contend for it once, not for each of its hundreds of small calls.
template <typename Read>
auto in_turn(Read read) {
    const std::lock_guard lock(reading_mutex());
    return read();
}

/// Throws Error if damage makes the HDF5 library crash on what `Outputs` reads of a result, or on the streams' other
/// datasets.
void probe_outputs(const std::string& path);
void probe_contents(const std::string& path);

}  // namespace skymill::report
