#include <clFFT.h>

#include <mutex>

#include "compute/compiling.h"
#include "compute/fft/plan.h"

namespace skymill {
namespace {

/// Up to here a single-precision transform is one kernel, with no private buffers.
constexpr Count longest_in_one_pass = 4096;

void check(clfftStatus status, std::string_view attempt) {
    if (status != CLFFT_SUCCESS) fail("cannot {} (status {})", attempt, static_cast<int>(status));
}

/// clFFT has global state, and crashes when several threads use it.
std::mutex library_mutex;
int plans_alive = 0;

/// A plan's handle. The library is set up for as long as any exists. Make and destroy it under the lock.
class Handle {
public:
    Handle(cl_context context, std::size_t length) {
        if (plans_alive == 0) {
            clfftSetupData setup;
            check(clfftInitSetupData(&setup), "start");
            check(clfftSetup(&setup), "start");
        }
        const clfftStatus status = clfftCreateDefaultPlan(&handle_, context, CLFFT_1D, &length);
        if (status != CLFFT_SUCCESS && plans_alive == 0) clfftTeardown();
        check(status, "make a plan");
        ++plans_alive;
    }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() {
        clfftDestroyPlan(&handle_);
        if (--plans_alive == 0) clfftTeardown();
    }

    clfftPlanHandle get() const { return handle_; }

private:
    clfftPlanHandle handle_ = 0;
};

class ClfftPlan : public FftPlan {
public:
    ClfftPlan(Device& device, const FftShape& shape, Count batch)
        : direction_(shape.kind == FftKind::inverse ? CLFFT_BACKWARD : CLFFT_FORWARD) {
        const std::lock_guard lock(library_mutex);
        auto handle = std::make_unique<Handle>(device.context(), shape.length);
        const clfftPlanHandle plan = handle->get();
        const bool real = shape.kind == FftKind::real;
        check(clfftSetPlanPrecision(plan, shape.double_precision ? CLFFT_DOUBLE : CLFFT_SINGLE), "set the precision");
        check(clfftSetLayout(plan, real ? CLFFT_REAL : CLFFT_COMPLEX_INTERLEAVED,
                             real ? CLFFT_HERMITIAN_INTERLEAVED : CLFFT_COMPLEX_INTERLEAVED),
              "set the layout");
        check(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE), "set the result's place");
        check(clfftSetPlanDistance(plan, shape.length, shape.outputs()), "set the distances");
        check(clfftSetPlanBatchSize(plan, batch * shape.slots()), "set the batch");
        check(clfftSetPlanScale(plan, CLFFT_BACKWARD, 1), "set the scale");
        cl_command_queue queue = device.compute_queue().get();
        check(clfftBakePlan(plan, 1, &queue, nullptr, nullptr), "compile its plan");
        handle_ = std::move(handle);
    }
    ~ClfftPlan() override {
        const std::lock_guard lock(library_mutex);
        handle_.reset();
    }

    const Buffer& run(Queue& queue, const Buffer& data, const Buffer& spare, Count /*count*/) override {
        queue.library_call("clFFT", [&](cl_command_queue raw) {
            const std::lock_guard lock(library_mutex);
            cl_mem input = data.get();
            cl_mem output = spare.get();
            const clfftStatus status = clfftEnqueueTransform(handle_->get(), direction_, 1, &raw, 0, nullptr, nullptr,
                                                             &input, &output, nullptr);
            if (status != CLFFT_SUCCESS) fail("cannot start a clFFT transform (status {})", static_cast<int>(status));
        });
        return spare;
    }

private:
    clfftDirection direction_;
    std::unique_ptr<Handle> handle_;
};

bool has(const FftShape& shape) {
    return shape.length > 1 && shape.length <= Count{1} << (shape.double_precision ? 22 : 24) &&
           has_small_factors(shape.length);
}

FftFootprint footprint(const FftShape& shape, Count batch) {
    const Count bytes = batch * shape.output_pitch() * shape.complex_bytes();
    const bool one_pass = shape.length * (shape.double_precision ? 2 : 1) <= longest_in_one_pass;
    return {bytes, bytes, one_pass ? 0 : bytes * (shape.kind == FftKind::real ? 4 : 1)};
}

std::unique_ptr<FftPlan> plan(Device& device, const FftShape& shape, Count batch) {
    std::unique_ptr<FftPlan> baked;
    run_compiler(device.info(), "clFFT's kernels", [&] { baked = std::make_unique<ClfftPlan>(device, shape, batch); });
    return baked;
}

}  // namespace

// The batch is part of a plan, so it is rounded up to a power of two. Plans of one length share their programs.
const FftLibrary clfft_library{"clFFT", has, fft_batch, footprint, plan};

}  // namespace skymill
