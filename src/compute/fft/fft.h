#pragma once

#include "compute/device.h"

namespace skymill {

enum class FftBackend { automatic, clfft, vkfft };

/// The back end that a pipeline names does not compile on this device, or fails its proof there.
class UnusableBackend : public Error {
public:
    UnusableBackend(const std::string& message, const std::string& reason) : Error(message), reason_(reason) {}

    /// "clFFT gave a wrong answer in its test (by 1.4)"
    const char* reason() const { return reason_.what(); }

private:
    Error reason_;
};

enum class FftKind {
    forward,  ///< Complex, with NumPy's sign.
    inverse,  ///< Complex, with the other sign.
    real,     ///< Forward, from `length` real values to `length / 2 + 1` complex ones.
};

/// An unnormalised transform.
struct FftShape {
    Count length = 1;
    FftKind kind = FftKind::forward;
    bool double_precision = false;

    Count outputs() const { return kind == FftKind::real ? length / 2 + 1 : length; }
    /// clFFT does two short real transforms as one complex, and the rounding errors of a loud series would drown a
    /// quiet neighbour. So each gets a neighbour of zeros, which the caller writes.
    Count slots() const { return kind == FftKind::real && length <= 4096 ? 2 : 1; }
    /// From one input or output of a batch to the next, in elements.
    Count input_pitch() const { return slots() * length; }
    Count output_pitch() const { return slots() * outputs(); }
    Count complex_bytes() const { return double_precision ? 16 : 8; }
};

/// Whether `backend`, or for `automatic` any back end, has this transform. Needs no device.
bool can_transform(const FftShape& shape, FftBackend backend);

/// The nearest fast lengths. There are nine to an octave, so that recordings of about one length share a plan.
Count fast_fft_length_above(Count least);
Count fast_fft_length_below(Count most);

/// How many transforms to do at a time, when there are `wanted` in all: a power of two.
Count fft_batch(const FftShape& shape, Count wanted);

/// The device memory that a BatchedFft and its plan take.
Count fft_memory(const FftShape& shape, FftBackend backend, Count batch);

/// Tells the user that, because of `failure`, transforms are done by `instead`.
void warn_of_fallback(const Device& device, Count length, std::string_view failure, std::string_view instead);

/// Transforms up to `batch`, from `fft_batch`, at a time. Plans stay with the device, so one of these is cheap to make.
/// The first use of a plan compiles it and waits for its proof on a known answer.
class BatchedFft {
public:
    BatchedFft(Device& device, const FftShape& shape, FftBackend backend, Count batch);

    /// Has `fill` enqueue the writing of `count` inputs, transforms them, and returns where the outputs will be.
    const Buffer& run(Count count, const std::function<void(const Buffer&)>& fill);

private:
    Device& device_;
    FftShape shape_;
    FftBackend backend_;
    Buffer input_;
    Buffer spare_;
};

}  // namespace skymill
