#pragma once

#include <deque>

#include "compute/program.h"
#include "compute/queue.h"

namespace skymill {

class BufferPool;
class PinnedPool;

/// An open device with its queues, compiled programs, plans and pools, which live across the recordings of a batch.
/// Kernels, plans and the compute queue are for one thread.
class Device {
public:
    /// With `timed`, every command goes into `timeline()`.
    explicit Device(DeviceInfo info, bool timed = false);
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    ~Device();

    const DeviceInfo& info() const { return info_; }
    bool is_cpu() const { return info_.kind == DeviceKind::cpu; }
    cl_context context() const { return context_.get(); }
    /// Null unless timed.
    Timeline* timeline() const { return timeline_.get(); }

    Queue& upload_queue() { return upload_; }
    Queue& compute_queue() { return compute_; }
    Queue& download_queue() { return download_; }
    /// Waits for all three queues.
    void finish();

    /// Compiled on first use. A source that defines DOUBLE as 1 is refused on a device without doubles.
    const Kernel& kernel(const ProgramSource& source, const std::string& entry);

    /// From the pool, with undefined content; see BufferPool.
    Buffer allocate(Count bytes);
    /// A read-only copy of `values`, for the tables and weights of the compute queue.
    template <typename Element>
    Buffer constant(const std::vector<Element>& values) {
        return constant_bytes(std::as_bytes(std::span(values)));
    }
    BufferPool& buffers() { return *buffers_; }
    PinnedPool& upload_blocks() { return *upload_blocks_; }
    PinnedPool& download_blocks() { return *download_blocks_; }

    /// The object that `make` built the first time that `key` was asked for: an FFT plan, a table of twiddles.
    /// Only the most recently used are kept, so hold the pointer while in use.
    template <typename Object, typename Make>
    std::shared_ptr<Object> kept(const std::string& key, Make make) {
        return std::static_pointer_cast<Object>(
            kept_object(key, [&]() -> std::shared_ptr<void> { return std::shared_ptr<Object>(make()); }));
    }

private:
    struct Kept {
        std::shared_ptr<void> object;
        Count last_use = 0;
    };

    Buffer constant_bytes(std::span<const std::byte> bytes);
    std::shared_ptr<void> kept_object(const std::string& key, const std::function<std::shared_ptr<void>()>& make);

    DeviceInfo info_;
    Shared<cl_context> context_;
    std::unique_ptr<Timeline> timeline_;
    Queue upload_;
    Queue compute_;
    Queue download_;
    std::shared_ptr<BufferPool> buffers_;
    std::unique_ptr<PinnedPool> upload_blocks_;
    std::unique_ptr<PinnedPool> download_blocks_;
    std::map<std::string, Shared<cl_program>> programs_;
    std::map<std::string, Kernel> kernels_;
    std::map<std::string, Kept> kept_;
    /// The small tables that are on their way to the device, oldest first.
    std::deque<std::pair<Event, std::vector<std::byte>>> tables_in_flight_;
    Count uses_ = 0;
};

}  // namespace skymill
