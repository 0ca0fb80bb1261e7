#pragma once

#include <map>
#include <mutex>

#include "compute/opencl.h"

namespace skymill {

/// Device memory that is kept for the next block and the next recording, because allocating is slow.
/// A buffer comes back when its last copy goes. That may be while the compute queue still uses it, since the next user
/// is behind on the same queue; any other queue must first wait for the compute queue.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
public:
    explicit BufferPool(Shared<cl_context> context) : context_(std::move(context)) {}

    /// Its content is undefined.
    Buffer take(Count bytes);
    /// Idle buffers are released whenever the pool would hold more than this.
    void set_limit(Count bytes);

private:
    void give_back(Buffer buffer);

    Shared<cl_context> context_;
    std::mutex mutex_;
    std::multimap<Count, Buffer> idle_;
    Count held_ = 0;
    Count limit_ = Count{1} << 30;
};

}  // namespace skymill
