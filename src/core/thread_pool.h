#pragma once

#include <functional>

#include "core/count.h"

namespace skymill {

/// The cores that this process may use, up to the 32 beyond which reading gains nothing.
int worker_count();

/// Runs `task`, which must not throw, on one of the process's worker threads. Tasks start in the order given.
void run_in_background(std::function<void()> task);

/// Calls `body(i)` for each i below `count`, on the calling thread and on any idle workers, and returns when all are
/// done. Safe to call from a worker. Rethrows the first exception.
void parallel_for(Count count, const std::function<void(Count)>& body);

}  // namespace skymill
