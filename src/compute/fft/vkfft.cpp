#include <algorithm>
#include <bit>
#include <exception>
#include <mutex>

#include "compute/fft/plan.h"

namespace skymill {
namespace {

/// Guards the two below, and the locale, which VkFFT changes while it writes kernels.
std::mutex planning_mutex;
Device* planning_device = nullptr;
std::exception_ptr planning_failure;

/// VkFFT's own way to save binaries cuts them at a zero byte, so its programs go through our cache instead.
cl_program create_built_program(cl_context context, cl_uint /*count*/, const char** text, const std::size_t* length,
                                cl_int* status) {
    try {
        const ProgramSource source{.file = "VkFFT's kernel", .text = std::string(*text, *length)};
        const auto program = build_program(context, planning_device->info(), source);
        *status = clRetainProgram(program.get());
        return program.get();
    } catch (...) {
        planning_failure = std::current_exception();
        *status = CL_BUILD_PROGRAM_FAILURE;
        return nullptr;
    }
}

constexpr Count most_local_bytes = Count{64} << 10;

/// VkFFT is told what skymill takes the device to be, within bounds. A CPU device offers megabytes of local memory and
/// huge groups, and the kernels that VkFFT makes for those crash it.
cl_int modest_device_info(cl_device_id device, cl_device_info name, std::size_t size, void* value,
                          std::size_t* written) {
    const cl_int status = clGetDeviceInfo(device, name, size, value, written);
    const DeviceInfo& info = planning_device->info();
    if (name == CL_DEVICE_LOCAL_MEM_SIZE) {
        *static_cast<cl_ulong*>(value) = std::min(info.local_memory, most_local_bytes);
    } else if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE) {
        *static_cast<std::size_t*>(value) = std::min<Count>(info.largest_group, 1024);
    } else if (name == CL_DEVICE_VENDOR_ID) {
        *static_cast<cl_uint*>(value) = info.vendor_id;
    }
    return status;
}

}  // namespace
}  // namespace skymill

// Optimising VkFFT's 32,000 lines, which only write text, would take minutes.
#if !defined(__clang__)
#pragma GCC optimize("O0")
#endif
#define VKFFT_BACKEND 3
#define clCreateProgramWithSource skymill::create_built_program
#define clBuildProgram(...) CL_SUCCESS
#define clGetDeviceInfo skymill::modest_device_info
#include <vkFFT.h>
#undef clCreateProgramWithSource
#undef clBuildProgram
#undef clGetDeviceInfo

namespace skymill {
namespace {

/// A work-group does all the transforms that it holds, also those past the end of a short batch.
constexpr Count overrun_bytes = 4 * most_local_bytes;

/// The length that VkFFT really transforms: Bluestein's convolution where there is a large prime factor.
Count working_length(Count length) {
    return has_small_factors(length) ? length : static_cast<Count>(std::bit_ceil<std::uint64_t>(2 * length - 1));
}

class VkfftPlan : public FftPlan {
public:
    VkfftPlan(Device& device, const FftShape& shape, Count batch)
        : device_(device.info().id), context_(device.context()), inverse_(shape.kind == FftKind::inverse) {
        bytes_ = batch * working_length(shape.length) * shape.complex_bytes();
        VkFFTConfiguration settings{};
        settings.FFTdim = 1;
        settings.size[0] = shape.length;
        settings.numberBatches = batch;
        settings.doublePrecision = shape.double_precision ? 1 : 0;
        (inverse_ ? settings.makeInversePlanOnly : settings.makeForwardPlanOnly) = 1;
        if (!has_small_factors(shape.length)) settings.forceBluesteinSequenceSize = working_length(shape.length);
        settings.useLUT = device.is_cpu() ? 1 : 0;
        settings.device = &device_;
        settings.context = &context_;
        settings.userTempBuffer = 1;
        settings.bufferSize = &bytes_;
        settings.tempBufferSize = &bytes_;

        const std::lock_guard lock(planning_mutex);
        planning_device = &device;
        planning_failure = nullptr;
        // On failure it frees what it has made.
        const VkFFTResult status = initializeVkFFT(&application_, settings);
        if (planning_failure) std::rethrow_exception(planning_failure);
        if (status != VKFFT_SUCCESS) fail("cannot make a plan (status {})", static_cast<int>(status));
        // Its "no limit" is 2^64 - 1, which overflows when it rounds that to a power of two at each launch.
        std::ranges::fill(application_.configuration.maxComputeWorkGroupCount, std::uint64_t{1} << 62);
    }
    ~VkfftPlan() override { deleteVkFFT(&application_); }

    const Buffer& run(Queue& queue, const Buffer& data, const Buffer& spare, Count count) override {
        // The kernels are written for the largest batch; this only shortens the grid, so one plan serves every count.
        (inverse_ ? application_.localFFTPlan_inverse : application_.localFFTPlan)->actualFFTSizePerAxis[0][1] = count;
        data_ = data.get();
        spare_ = spare.get();
        queue.library_call("VkFFT", [&](cl_command_queue raw) {
            VkFFTLaunchParams launch{};
            launch.commandQueue = &raw;
            launch.buffer = &data_;
            launch.tempBuffer = &spare_;
            const VkFFTResult status = VkFFTAppend(&application_, inverse_ ? 1 : -1, &launch);
            if (status != VKFFT_SUCCESS) fail("cannot start a VkFFT transform (status {})", static_cast<int>(status));
        });
        return data;
    }

private:
    // VkFFT keeps pointers to all of these.
    cl_device_id device_;
    cl_context context_;
    std::uint64_t bytes_ = 0;
    cl_mem data_ = nullptr;
    cl_mem spare_ = nullptr;

    bool inverse_;
    VkFFTApplication application_{};
};

/// Its real transforms pair each series with a neighbour, whose rounding errors then leak in. A complex transform of
/// half the length does not, and is faster.
bool has(const FftShape& shape) {
    return shape.kind != FftKind::real && shape.length > 1 && working_length(shape.length) <= Count{1} << 27;
}

Count plan_batch(const FftShape& shape, Count /*count*/) {
    return fft_batch(shape, unknown_length);
}

FftFootprint footprint(const FftShape& shape, Count batch) {
    const Count working_bytes = working_length(shape.length) * shape.complex_bytes();
    const Count tables = has_small_factors(shape.length) ? 1 : 4;
    return {batch * shape.length * shape.complex_bytes() + overrun_bytes, batch * working_bytes,
            tables * working_bytes};
}

std::unique_ptr<FftPlan> plan(Device& device, const FftShape& shape, Count batch) {
    return std::make_unique<VkfftPlan>(device, shape, batch);
}

}  // namespace

const FftLibrary vkfft_library{"VkFFT", has, plan_batch, footprint, plan};

}  // namespace skymill
