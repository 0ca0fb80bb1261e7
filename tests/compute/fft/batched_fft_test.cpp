#include <doctest/doctest.h>

#include <random>

#include "compute/fft/plan.h"
#include "support/dft.h"
#include "support/pipeline.h"

namespace skymill::test {
namespace {

/// The relative error of `count` transforms of noise.
template <typename Real>
double transform_error(Count length, FftKind kind, FftBackend backend, Count count) {
    const FftShape shape{length, kind, sizeof(Real) == 8};
    std::mt19937 random(length);
    std::normal_distribution<Real> noise;
    std::vector<Real> inputs;
    Complexes expected;
    for (Count i = 0; i < count; ++i) {
        Complexes values(length);
        for (auto& value : values) {
            value.real(inputs.emplace_back(noise(random)));
            if (kind != FftKind::real) value.imag(inputs.emplace_back(noise(random)));
        }
        inputs.resize(inputs.size() + shape.input_pitch() - length);
        values = dft(values, kind == FftKind::inverse ? 1 : -1);
        expected.insert(expected.end(), values.begin(), values.begin() + shape.outputs());
        expected.resize((i + 1) * shape.output_pitch());
    }
    Queue& queue = device().compute_queue();
    BatchedFft fft(device(), shape, backend, fft_batch(shape, count));
    const Buffer& outputs =
        fft.run(count, [&](const Buffer& buffer) { queue.write(buffer, 0, std::as_bytes(std::span(inputs))); });
    std::vector<Real> parts(2 * expected.size());
    wait_for(queue.read(outputs, 0, std::as_writable_bytes(std::span(parts))));
    return relative_rms({parts.begin(), parts.end()}, parts_of(expected));
}

/// Leaves its input as it is.
class IdlePlan : public FftPlan {
public:
    const Buffer& run(Queue& /*queue*/, const Buffer& data, const Buffer& /*spare*/, Count /*count*/) override {
        return data;
    }
};

}  // namespace

TEST_CASE("one VkFFT plan serves any count of transforms") {
    for (const Count count : {1, 2, 37, 257}) {
        CAPTURE(count);
        CHECK(transform_error<float>(8, FftKind::forward, FftBackend::vkfft, count) < 1e-6);
        CHECK(transform_error<float>(1024, FftKind::forward, FftBackend::vkfft, count) < 1e-6);
    }
    for (const Count count : {1, 5})
        CHECK(transform_error<float>(65536, FftKind::forward, FftBackend::vkfft, count) < 2e-6);
}

TEST_CASE("clFFT does counts that are no power of two") {
    for (const Count count : {1, 3, 37})
        CHECK(transform_error<float>(2048, FftKind::real, FftBackend::clfft, count) < 1e-6);
}

TEST_CASE("both libraries do inverse transforms, unscaled") {
    CHECK(transform_error<float>(8, FftKind::inverse, FftBackend::vkfft, 3) < 1e-6);
    CHECK(transform_error<float>(8, FftKind::inverse, FftBackend::clfft, 3) < 1e-6);
}

TEST_CASE("both libraries do double precision") {
    if (!device().info().doubles) return;
    CHECK(transform_error<double>(65536, FftKind::forward, FftBackend::vkfft, 2) < 1e-13);
    CHECK(transform_error<double>(8, FftKind::forward, FftBackend::clfft, 2) < 1e-13);
}

TEST_CASE("a plan that gives a wrong answer fails its proof") {
    IdlePlan plan;
    const Buffer data = device().allocate(3 * 64 * 8);
    CHECK_THROWS_WITH_AS(prove(device(), plan, {64}, data, data, 3), doctest::Contains("wrong answer"), Error);
}

TEST_CASE("which library has a length is known without a device") {
    CHECK(can_transform({30030, FftKind::real}, FftBackend::clfft));
    CHECK_FALSE(can_transform({17}, FftBackend::clfft));
    CHECK(can_transform({17}, FftBackend::automatic));
    CHECK_FALSE(can_transform({1 << 25, FftKind::real}, FftBackend::clfft));
    CHECK_FALSE(can_transform({Count{1} << 28}, FftBackend::automatic));
}

TEST_CASE("fast lengths lie close on both sides") {
    CHECK(fast_fft_length_above(1 << 20) == 1 << 20);
    CHECK(fast_fft_length_below(1 << 20) == 1 << 20);
    for (Count length = 1; length < 100000; length += 1 + length / 50) {
        const Count below = fast_fft_length_below(length);
        const Count above = fast_fft_length_above(length);
        CAPTURE(length);
        CHECK((below <= length && length <= above && 7 * above <= 8 * below));
        CHECK((has_small_factors(below) && has_small_factors(above)));
    }
}

}  // namespace skymill::test
