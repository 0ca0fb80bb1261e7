#pragma once

#include <condition_variable>
#include <list>

#include "compute/queue.h"

namespace skymill {

/// Page-locked host memory, which crosses the bus several times faster than ordinary memory. Pinning is slow, so the
/// blocks are few and are kept. Any thread may use the pool.
class PinnedPool {
public:
    struct Block {
        std::span<std::byte> bytes;
        /// The holder leaves here the transfer that last uses the block; the next holder gets it after that.
        Event last_use;
    };

    /// Holds at most `most_blocks`, and at most `most_bytes` unless two blocks need more.
    PinnedPool(cl_context context, cl_device_id device, Count most_blocks, Count most_bytes);
    PinnedPool(const PinnedPool&) = delete;
    PinnedPool& operator=(const PinnedPool&) = delete;

    /// Waits for a block of at least `bytes`. It goes back with its last copy, which must not outlive the pool.
    std::shared_ptr<Block> take(Count bytes);

private:
    struct Mapping;

    std::shared_ptr<Mapping> claim(Count bytes);

    cl_context context_;
    Queue queue_;
    Count most_blocks_;
    Count most_bytes_;
    std::mutex mutex_;
    std::condition_variable returned_;
    std::list<std::shared_ptr<Mapping>> idle_;  ///< Longest idle first.
    Count blocks_ = 0;
    Count bytes_ = 0;
};

}  // namespace skymill
