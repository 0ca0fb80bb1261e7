#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <span>

#include "compute/kernel.h"
#include "compute/timeline.h"

namespace skymill {

/// A `local` array of this many bytes.
struct LocalMemory {
    Count bytes = 0;
};

/// One argument of a launch. Scalars keep their exact type: Count is `long`, int is `int`. An empty Buffer is null.
class Argument {
public:
    template <typename Scalar>
    requires(std::is_arithmetic_v<Scalar> && !std::is_same_v<Scalar, bool>) Argument(Scalar value)
        : size_(sizeof value) {
        std::memcpy(bytes_.data(), &value, sizeof value);
    }
    Argument(const Buffer& buffer);
    Argument(const Slice& slice);
    Argument(LocalMemory local) : size_(local.bytes), kind_(Kind::local) {}

    /// Sets the parameters from `index` on, and returns the index of the next.
    cl_uint bind(const Kernel& kernel, cl_uint index) const;

private:
    enum class Kind { plain, slice, local };

    std::array<std::byte, 8> bytes_{};
    std::size_t size_ = 0;
    Count offset_ = 0;
    Kind kind_ = Kind::plain;
};

/// An in-order command queue. Only `finish` waits, and a launch for which the driver compiles.
/// Sizes and offsets here are in bytes.
class Queue {
public:
    Queue(cl_context context, cl_device_id device, Timeline::Lane lane, Timeline* timeline);

    /// An empty grid does nothing. One kernel must not be launched from two threads at once.
    void launch(const Kernel& kernel, const Grid& grid, const std::vector<Argument>& arguments);
    /// Repeats the 32 bits of `word`.
    void fill(const Buffer& buffer, Range bytes, std::uint32_t word = 0);
    void copy(const Buffer& from, Count from_offset, const Buffer& to, Range bytes);
    /// The host memory must live until the event. A profile shows the command as `name`.
    Event write(const Buffer& to, Count offset, std::span<const std::byte> from, std::string_view name = "upload");
    Event read(const Buffer& from, Count offset, std::span<std::byte> to);
    /// Lets a library enqueue its own commands, which the timeline shows as `name`.
    void library_call(const std::string& name, const std::function<void(cl_command_queue)>& enqueue);

    /// Happens when all that was enqueued so far is done. Other queues and threads may wait for it.
    Event marker();
    /// Later commands start after `event`.
    void wait_on(const Event& event);
    void finish();

    /// For profiles: labels the following commands with `stage`, and counts `bytes` of traffic with the first of them.
    void label_commands(const std::string& stage, Count bytes);
    cl_command_queue get() const { return queue_.get(); }

private:
    void enqueue_parts(const FittedLaunch& launch);
    Event enqueue(std::string_view name, Count bytes, bool wants_event,
                  const std::function<cl_int(cl_event*)>& command);

    Shared<cl_command_queue> queue_;
    Timeline::Lane lane_;
    Timeline* timeline_;
    std::string stage_;
    Count labelled_bytes_ = 0;
};

}  // namespace skymill
