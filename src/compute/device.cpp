#include "compute/device.h"

#include <bit>

#include "compute/buffer_pool.h"
#include "compute/compiling.h"
#include "compute/pinned_pool.h"
#include "core/thread_pool.h"

namespace skymill {
namespace {

constexpr std::size_t most_kept_objects = 64;
constexpr std::size_t largest_pooled_table = 32 << 10;
constexpr std::size_t most_tables_in_flight = 64;

Shared<cl_context> open_context(const DeviceInfo& info) {
    const StopSignalsBlocked blocked;  // Some drivers start their threads only now.
    const SignalHandlersKept kept;
    cl_int status = CL_SUCCESS;
    auto context = adopt(clCreateContext(nullptr, 1, &info.id, nullptr, nullptr, &status), clReleaseContext);
    check_cl(status, "open " + info.name);
    return context;
}

/// Mesa's llvmpipe runs on a CPU but mimics a GPU, and silently ends a work-item's loops after 65,535 turns. So it must
/// not get the kernels for CPUs, in which one work-item does the work of a group.
DeviceInfo as_programmed(DeviceInfo info) {
    if (info.kind == DeviceKind::cpu && info.name.starts_with("llvmpipe")) info.kind = DeviceKind::other;
    return info;
}

bool compiles_at_launch(const DeviceInfo& info) {
    return info.platform == "Portable Computing Language";
}

}  // namespace

Device::Device(DeviceInfo info, bool timed)
    : info_(as_programmed(std::move(info))),
      context_(open_context(info_)),
      timeline_(timed ? std::make_unique<Timeline>() : nullptr),
      upload_(context(), info_.id, Timeline::Lane::upload, timeline()),
      compute_(context(), info_.id, Timeline::Lane::compute, timeline()),
      download_(context(), info_.id, Timeline::Lane::download, timeline()),
      buffers_(std::make_shared<BufferPool>(context_)),
      upload_blocks_(std::make_unique<PinnedPool>(context(), info_.id, 2 * worker_count(), Count{256} << 20)),
      download_blocks_(std::make_unique<PinnedPool>(context(), info_.id, 256, Count{64} << 20)) {}

Device::~Device() {
    // Plans and pinned blocks must outlive the commands that use them; a failure here was reported by its command.
    for (const Queue* queue : {&upload_, &compute_, &download_}) clFinish(queue->get());
}

void Device::finish() {
    for (Queue* queue : {&upload_, &compute_, &download_}) queue->finish();
}

const Kernel& Device::kernel(const ProgramSource& source, const std::string& entry) {
    std::string key = source.file + '\n' + source.text;
    for (const auto& [name, value] : source.defines) key.append("\n").append(name).append("=").append(value);
    Kernel& kernel = kernels_[key + '\n' + entry];
    if (kernel.handle) return kernel;

    if (const auto wanted = source.defines.find("DOUBLE");
        wanted != source.defines.end() && wanted->second == "1" && !info_.doubles) {
        fail("{} has no double precision; use 'precision: single', or another --device", info_.name);
    }
    Shared<cl_program>& program = programs_[key];
    if (!program) program = build_program(context(), info_, ProgramSource(source).define("ON_CPU", is_cpu() ? 1 : 0));
    cl_int status = CL_SUCCESS;
    Shared<cl_kernel> handle;
    run_compiler(info_, source.file,
                 [&] { handle = adopt(clCreateKernel(program.get(), entry.c_str(), &status), clReleaseKernel); });
    if (status == CL_INVALID_KERNEL_NAME) fail<CompileError>("{} has no kernel '{}'", source.file, entry);
    check_cl(status, fmt::format("create the kernel {} for {}", entry, name_with_driver(info_)));
    const auto variant = [this, source, entry](const Kernel::Defines& defines) -> const Kernel& {
        ProgramSource specialised = source;
        specialised.defines.insert(defines.begin(), defines.end());
        return this->kernel(specialised, entry);
    };
    kernel = {handle, entry, &info_, limits_of(handle.get(), info_), variant};
    if (compiles_at_launch(info_)) kernel.compiled_groups = std::make_shared<std::set<std::array<Count, 3>>>();
    return kernel;
}

Buffer Device::allocate(Count bytes) {
    return buffers_->take(bytes);
}

Buffer Device::constant_bytes(std::span<const std::byte> bytes) {
    if (bytes.empty()) return allocate(1);
    // Freeing a buffer waits for the device. Small tables are made for single launches, so they come from the pool.
    if (bytes.size() <= largest_pooled_table) {
        if (tables_in_flight_.size() == most_tables_in_flight) {
            wait_for(tables_in_flight_.front().first);
            tables_in_flight_.pop_front();
        }
        Buffer buffer = allocate(static_cast<Count>(std::bit_ceil(bytes.size())));
        buffer.bytes = std::ssize(bytes);
        auto& [written, copy] = tables_in_flight_.emplace_back(nullptr, std::vector(bytes.begin(), bytes.end()));
        written = compute_.write(buffer, 0, copy, "table");
        return buffer;
    }
    cl_int status = CL_SUCCESS;
    auto memory = adopt(clCreateBuffer(context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes.size(),
                                       const_cast<std::byte*>(bytes.data()), &status),
                        clReleaseMemObject);
    check_cl(status, "copy a table to the device");
    return {std::move(memory), std::ssize(bytes)};
}

std::shared_ptr<void> Device::kept_object(const std::string& key, const std::function<std::shared_ptr<void>()>& make) {
    if (!kept_.contains(key)) {
        auto object = make();
        if (kept_.size() >= most_kept_objects) {
            compute_.finish();
            kept_.erase(std::ranges::min_element(kept_, {}, [](const auto& entry) { return entry.second.last_use; }));
        }
        kept_[key].object = std::move(object);
    }
    kept_[key].last_use = ++uses_;
    return kept_[key].object;
}

}  // namespace skymill
