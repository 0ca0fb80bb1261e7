#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/count.h"

namespace skymill {

/// Uninitialised working memory. A thread's buffers are used again, which spares a hot loop the page faults of fresh
/// ones; very large ones go back to the system.
class Scratch {
public:
    explicit Scratch(Count size) : size_(size) {
        if (!spare().empty()) {
            buffer_ = std::move(spare().back());
            spare().pop_back();
        }
        if (buffer_.capacity < size) buffer_ = {std::make_unique_for_overwrite<Bytes>(size), size};
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        if (buffer_.capacity <= largest_kept) spare().push_back(std::move(buffer_));
    }

    std::byte* data() const { return buffer_.bytes.get(); }
    std::span<std::byte> bytes() const { return {data(), static_cast<std::size_t>(size_)}; }

private:
    using Bytes = std::byte[];
    struct Buffer {
        std::unique_ptr<Bytes> bytes;
        Count capacity = 0;
    };
    static constexpr Count largest_kept = Count{8} << 20;

    static std::vector<Buffer>& spare() {
        thread_local std::vector<Buffer> buffers;
        return buffers;
    }

    Buffer buffer_;
    Count size_;
};

}  // namespace skymill
