#include "compute/buffer_pool.h"

#include "core/text.h"

namespace skymill {

Buffer BufferPool::take(Count bytes) {
    bytes = round_up(std::max<Count>(bytes, 1), 256);
    std::unique_lock lock(mutex_);
    Buffer buffer;
    if (const auto fit = idle_.lower_bound(bytes); fit != idle_.end() && fit->first <= bytes + bytes / 8) {
        buffer = std::move(idle_.extract(fit).mapped());
    } else {
        while (held_ + bytes > limit_ && !idle_.empty()) held_ -= idle_.extract(std::prev(idle_.end())).key();
        cl_int status = CL_SUCCESS;
        buffer = {adopt(clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status), clReleaseMemObject),
                  bytes};
        if (status != CL_SUCCESS) check_cl(status, "allocate " + format_bytes(bytes));
        held_ += bytes;
    }
    lock.unlock();
    const auto on_last_use = [pool = shared_from_this(), buffer](cl_mem) { pool->give_back(buffer); };
    return {Shared<cl_mem>(buffer.get(), on_last_use), buffer.bytes};
}

void BufferPool::give_back(Buffer buffer) {
    const std::lock_guard lock(mutex_);
    const Count bytes = buffer.bytes;
    idle_.emplace(bytes, std::move(buffer));
}

void BufferPool::set_limit(Count bytes) {
    const std::lock_guard lock(mutex_);
    limit_ = bytes;
}

}  // namespace skymill
