#pragma once

#include <set>

#include "planner/pass.h"
#include "stages/wiring.h"

namespace skymill {

/// What a plan must fit, and what it aims for. The defaults are those of a mid-sized GPU.
struct Limits {
    Count memory = Count{6} << 30;
    Count largest_buffer = Count{2} << 30;
    /// The size of a block of the widest stream: enough to fill the device, yet short beside a whole recording.
    Count block_bytes = Count{256} << 20;
    /// The same where samples have 8 bits or fewer, so that a block is still a fair size on the bus.
    Count packed_block_bytes = Count{1} << 30;
    /// Rows of the recording in a block, or 0 to choose from `block_bytes` and `memory`.
    Count block = 0;

    /// The part of `memory` set aside for results on their way to the host.
    Count download_bytes() const { return std::min(memory / 16, Count{32} << 20); }
};

/// `memory` and `block` are the user's, or 0.
Limits limits_for(const DeviceInfo& device, Count memory, Count block);

/// How one recording is to be run.
struct Plan {
    Wiring wiring;
    std::vector<Pass> passes;
    /// The stored streams that stay on the device; the others go to a temporary file.
    std::set<StreamId> resident;
    Limits limits;
    /// The most that is on the device at once.
    Count memory = 0;

    const Graph& graph() const { return wiring.graph; }
    Count spilled_bytes() const;
};

/// Needs no device. Throws Error, with the memory needed, if no plan fits.
Plan make_plan(Wiring wiring, const Limits& limits);

}  // namespace skymill
