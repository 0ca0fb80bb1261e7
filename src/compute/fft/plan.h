#pragma once

#include "compute/fft/fft.h"

namespace skymill {

/// One library's compiled transform.
class FftPlan {
public:
    FftPlan() = default;
    FftPlan(const FftPlan&) = delete;
    FftPlan& operator=(const FftPlan&) = delete;
    virtual ~FftPlan() = default;

    /// Transforms at least the first `count` inputs in `data`, and returns which of the two buffers has the outputs.
    virtual const Buffer& run(Queue& queue, const Buffer& data, const Buffer& spare, Count count) = 0;
};

/// What a library needs for a batch.
struct FftFootprint {
    Count data_bytes = 0;
    Count spare_bytes = 0;
    /// At most this much belongs to the plan itself: tables and private buffers.
    Count plan_bytes = 0;
};

struct FftLibrary {
    const char* name;
    bool (*has)(const FftShape&);
    /// The batch that a plan is made for, if it is to do `count` transforms.
    Count (*plan_batch)(const FftShape&, Count count);
    FftFootprint (*footprint)(const FftShape&, Count batch);
    /// Throws Error if the library refuses.
    std::unique_ptr<FftPlan> (*plan)(Device&, const FftShape&, Count batch);
};

extern const FftLibrary clfft_library;
extern const FftLibrary vkfft_library;

/// Whether no prime factor of `length` is above 13.
bool has_small_factors(Count length);

/// Runs `count` transforms with known answers through `plan`, and throws Error if they come out wrong. It waits.
void prove(Device& device, FftPlan& plan, const FftShape& shape, const Buffer& data, const Buffer& spare, Count count);

}  // namespace skymill
