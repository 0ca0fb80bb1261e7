#include "compute/pinned_pool.h"

#include <bit>

namespace skymill {

/// A host-allocated buffer that stays mapped: the one form of pinned memory that every driver has.
struct PinnedPool::Mapping {
    Count size = 0;
    cl_command_queue queue = nullptr;
    Shared<cl_mem> memory;
    Block block;

    void map(cl_context context) {
        cl_int status = CL_SUCCESS;
        memory = adopt(clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, size, nullptr, &status), clReleaseMemObject);
        check_cl(status, "allocate pinned memory");
        void* start = clEnqueueMapBuffer(queue, memory.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, nullptr,
                                         nullptr, &status);
        check_cl(status, "map pinned memory");
        block.bytes = {static_cast<std::byte*>(start), static_cast<std::size_t>(size)};
    }

    ~Mapping() {
        if (block.bytes.empty()) return;
        cl_event last_use = block.last_use.get();
        if (last_use != nullptr) clWaitForEvents(1, &last_use);
        clEnqueueUnmapMemObject(queue, memory.get(), block.bytes.data(), 0, nullptr, nullptr);
        clFinish(queue);
    }
};

PinnedPool::PinnedPool(cl_context context, cl_device_id device, Count most_blocks, Count most_bytes)
    : context_(context),
      queue_(context, device, Timeline::Lane::upload, nullptr),
      most_blocks_(most_blocks),
      most_bytes_(most_bytes) {}

std::shared_ptr<PinnedPool::Mapping> PinnedPool::claim(Count bytes) {
    const Count size =
        std::min<Count>(std::bit_ceil<std::uint64_t>(std::max<Count>(bytes, 4096)), round_up(bytes + 1, 1 << 22));
    std::unique_lock lock(mutex_);
    while (true) {
        const bool room = blocks_ < 2 || (blocks_ < most_blocks_ && bytes_ + size <= most_bytes_);
        const auto fit = std::ranges::find_if(idle_, [&](const auto& mapping) { return mapping->size >= bytes; });
        if (fit != idle_.end()) {
            auto mapping = std::move(*fit);
            idle_.erase(fit);
            return mapping;
        }
        if (room) {
            ++blocks_;
            bytes_ += size;
            auto mapping = std::make_shared<Mapping>();
            mapping->size = size;
            mapping->queue = queue_.get();
            return mapping;
        }
        if (idle_.empty()) {
            returned_.wait(lock);
        } else {
            --blocks_;
            bytes_ -= idle_.front()->size;
            idle_.pop_front();
        }
    }
}

std::shared_ptr<PinnedPool::Block> PinnedPool::take(Count bytes) {
    const auto mapping = claim(bytes);
    std::shared_ptr<Block> block(&mapping->block, [this, mapping](Block*) {
        const std::lock_guard lock(mutex_);
        idle_.push_back(mapping);
        returned_.notify_all();
    });
    if (block->bytes.empty()) mapping->map(context_);
    wait_for(block->last_use);
    block->last_use = nullptr;
    return block;
}

}  // namespace skymill
