#pragma once

#include <deque>
#include <thread>

#include "compute/pinned_pool.h"
#include "stages/operator.h"

namespace skymill {

/// Downloads on their own queue, and a thread that hands them to their consumers. When consumers fall behind, `fetch`
/// waits, and so in the end does the reading.
class Downloader : public Downloads {
public:
    /// About `allowance` bytes may be on their way at once.
    Downloader(Device& device, Count allowance);
    /// Drops what is not yet consumed.
    ~Downloader() override;

    /// Throws what an earlier consumer threw.
    void fetch(const Buffer& buffer, Range bytes, Consumer consumer) override;
    /// Waits until all is consumed, and throws what a consumer threw.
    void drain();

    /// The size to cut large arrays into.
    Count piece_bytes() const { return std::clamp<Count>(allowance_ / 8, 4096, 4 << 20); }

private:
    struct Item {
        /// The values are first copied on the device, so that the compute queue need not wait for the bus.
        Buffer staging;
        std::shared_ptr<PinnedPool::Block> host;
        Count bytes = 0;
        Consumer consumer;
    };

    void consume_all();
    void consume(const Item& item);

    Device& device_;
    Count allowance_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Item> items_;
    Count bytes_in_flight_ = 0;
    bool closing_ = false;
    std::exception_ptr error_;
    std::thread thread_;
};

}  // namespace skymill
