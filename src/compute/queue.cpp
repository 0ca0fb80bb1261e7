#include "compute/queue.h"

#include <algorithm>
#include <utility>

#include "compute/driver_crash.h"
#include "core/error.h"

namespace skymill {

Argument::Argument(const Buffer& buffer) : size_(sizeof(cl_mem)) {
    cl_mem memory = buffer.get();
    std::memcpy(bytes_.data(), static_cast<const void*>(&memory), size_);
}

Argument::Argument(const Slice& slice) : Argument(slice.buffer) {
    offset_ = slice.offset;
    kind_ = Kind::slice;
}

cl_uint Argument::bind(const Kernel& kernel, cl_uint index) const {
    const auto set = [&](std::size_t size, const void* value) {
        const cl_int status = clSetKernelArg(kernel.handle.get(), index, size, value);
        if (status != CL_SUCCESS) check_cl(status, fmt::format("set argument {} of {}", index, kernel.name));
        ++index;
    };
    set(size_, kind_ == Kind::local ? nullptr : bytes_.data());
    if (kind_ == Kind::slice) set(sizeof offset_, &offset_);
    return index;
}

Queue::Queue(cl_context context, cl_device_id device, Timeline::Lane lane, Timeline* timeline)
    : lane_(lane), timeline_(timeline) {
    cl_int status = CL_SUCCESS;
    queue_ = adopt(clCreateCommandQueue(context, device, timeline != nullptr ? CL_QUEUE_PROFILING_ENABLE : 0, &status),
                   clReleaseCommandQueue);
    check_cl(status, "create a command queue");
}

Event Queue::enqueue(std::string_view name, Count bytes, bool wants_event,
                     const std::function<cl_int(cl_event*)>& command) {
    const double enqueued = timeline_ != nullptr ? now() : 0;
    cl_event raw = nullptr;
    const cl_int status = command(wants_event || timeline_ != nullptr ? &raw : nullptr);
    if (status != CL_SUCCESS) check_cl(status, fmt::format("start '{}' on the device", name));
    Event event = adopt(raw, clReleaseEvent);
    if (wants_event) check_cl(clFlush(get()), "flush a queue");
    if (timeline_ != nullptr && !name.empty()) {
        if (lane_ == Timeline::Lane::compute) bytes = std::exchange(labelled_bytes_, 0);
        timeline_->add_device({lane_, stage_, std::string(name), enqueued, 0, bytes}, event, event);
    }
    return event;
}

void Queue::launch(const Kernel& kernel, const Grid& grid, const std::vector<Argument>& arguments) {
    if (std::ranges::min(grid.items) <= 0) return;
    const FittedLaunch launch = fit_launch(kernel, grid);
    cl_uint index = 0;
    for (const Argument& argument : arguments) index = argument.bind(*launch.kernel, index);
    const auto& compiled = launch.kernel->compiled_groups;
    if (!compiled || !compiled->insert(launch.group).second) return enqueue_parts(launch);
    // The driver compiles now, on a thread of its own. A crash can be laid to this kernel only if it runs alone.
    finish();
    const CompilerWatch watch(*kernel.device, fmt::format("and first ran the kernel {}", kernel.name));
    enqueue_parts(launch);
    finish();
}

void Queue::enqueue_parts(const FittedLaunch& launch) {
    std::array<std::size_t, 3> items{};
    std::array<std::size_t, 3> group{};
    std::array<std::size_t, 3> offset{};
    for (std::size_t i = 0; i < items.size(); ++i) {
        items[i] = launch.groups[i] * launch.group[i];
        group[i] = launch.group[i];
    }
    for (Count left = launch.groups[0]; left > 0; left -= launch.groups_in_part, ++offset[2]) {
        items[0] = std::min(left, launch.groups_in_part) * launch.group[0];
        enqueue(launch.kernel->name, 0, false, [&](cl_event* event) {
            return clEnqueueNDRangeKernel(get(), launch.kernel->handle.get(), 3, offset.data(), items.data(),
                                          group.data(), 0, nullptr, event);
        });
    }
}

void Queue::fill(const Buffer& buffer, Range bytes, std::uint32_t word) {
    if (bytes.empty()) return;
    enqueue("fill", 0, false, [&](cl_event* event) {
        return clEnqueueFillBuffer(get(), buffer.get(), &word, sizeof word, bytes.first, bytes.count, 0, nullptr,
                                   event);
    });
}

void Queue::copy(const Buffer& from, Count from_offset, const Buffer& to, Range bytes) {
    if (bytes.empty()) return;
    enqueue("copy", 0, false, [&](cl_event* event) {
        return clEnqueueCopyBuffer(get(), from.get(), to.get(), from_offset, bytes.first, bytes.count, 0, nullptr,
                                   event);
    });
}

Event Queue::write(const Buffer& to, Count offset, std::span<const std::byte> from, std::string_view name) {
    if (from.empty()) return nullptr;
    return enqueue(name, std::ssize(from), true, [&](cl_event* event) {
        return clEnqueueWriteBuffer(get(), to.get(), CL_FALSE, offset, from.size(), from.data(), 0, nullptr, event);
    });
}

Event Queue::read(const Buffer& from, Count offset, std::span<std::byte> to) {
    if (to.empty()) return nullptr;
    return enqueue("download", std::ssize(to), true, [&](cl_event* event) {
        return clEnqueueReadBuffer(get(), from.get(), CL_FALSE, offset, to.size(), to.data(), 0, nullptr, event);
    });
}

void Queue::library_call(const std::string& name, const std::function<void(cl_command_queue)>& enqueue_commands) {
    if (timeline_ == nullptr) return enqueue_commands(get());
    const double enqueued = now();
    Event before = marker();
    enqueue_commands(get());
    timeline_->add_device({lane_, stage_, name, enqueued, 0, std::exchange(labelled_bytes_, 0)}, std::move(before),
                          marker());
}

Event Queue::marker() {
    return enqueue("", 0, true, [&](cl_event* event) { return clEnqueueMarkerWithWaitList(get(), 0, nullptr, event); });
}

void Queue::wait_on(const Event& event) {
    cl_event raw = event.get();
    if (raw != nullptr) check_cl(clEnqueueBarrierWithWaitList(get(), 1, &raw, nullptr), "join two queues");
}

void Queue::finish() {
    check_cl(clFinish(get()), "finish the device's work");
}

void Queue::label_commands(const std::string& stage, Count bytes) {
    if (timeline_ == nullptr) return;
    stage_ = stage;
    labelled_bytes_ = bytes;
}

}  // namespace skymill
