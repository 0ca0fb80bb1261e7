#include "benchmark/hardware.h"

#include <cmath>

#include "compute/pinned_pool.h"

namespace skymill {
namespace {

/// Calls are repeated for about this long between two waits, so that the waiting does not show.
constexpr double volley_seconds = 0.02;
constexpr Count longest_volley = 200;
constexpr Count bus_block_bytes = Count{64} << 20;

/// The first call, which may compile, is not counted.
double seconds_per_call(Device& device, const std::function<void()>& enqueue) {
    const auto volley = [&](Count calls) {
        const double start = now();
        for (Count i = 0; i < calls; ++i) enqueue();
        device.finish();
        return now() - start;
    };
    volley(1);
    const Count calls = std::clamp<Count>(std::llround(volley_seconds / volley(1)), 1, longest_volley);
    return median_seconds([&] { return volley(calls); }, 0.3) / static_cast<double>(calls);
}

}  // namespace

HardwareLimits measure_limits(Device& device, Count bytes) {
    bytes = std::min({bytes, device.info().largest_buffer, device.info().memory / 8}) / 256 * 256;
    const Buffer from = device.allocate(bytes);
    const Buffer to = device.allocate(bytes);
    device.compute_queue().fill(from, {0, bytes}, 1);
    const auto limit = [&](const std::string& name, Count moved, const std::function<void()>& enqueue) {
        return Measurement{.name = name, .seconds = seconds_per_call(device, enqueue), .bytes = moved};
    };
    HardwareLimits limits;
    limits.memory = limit("memory, read plus written", 2 * bytes, [&] {
        device.compute_queue().copy(from, 0, to, {0, bytes});
    });

    const Count piece = std::min(bytes, bus_block_bytes);
    PinnedPool pool(device.context(), device.info().id, 1, piece);
    const auto block = pool.take(piece);
    const auto host = block->bytes.first(piece);
    limits.download = limit("bus, from the device", piece, [&] { device.download_queue().read(from, 0, host); });
    limits.upload = limit("bus, to the device", piece, [&] { device.upload_queue().write(to, 0, host); });
    return limits;
}

std::vector<FftCase> fft_cases() {
    const std::vector<std::pair<std::string, FftShape>> shapes{{"1024", {1024}},
                                                               {"65536", {65536}},
                                                               {"65536 double", {65536, FftKind::forward, true}},
                                                               {"1048576", {1 << 20}}};
    std::vector<FftCase> cases;
    for (const auto& [name, shape] : shapes) {
        cases.push_back({"clfft " + name, shape, FftBackend::clfft});
        cases.push_back({"vkfft " + name, shape, FftBackend::vkfft});
    }
    return cases;
}

Measurement measure_fft(Device& device, const FftCase& fft, Count bytes, const HardwareLimits& limits) {
    Measurement result{Measurement::Kind::fft, fft.name};
    if (fft.shape.double_precision && !device.info().doubles) {
        result.note = "the device has no double precision";
    } else if (!can_transform(fft.shape, fft.backend)) {
        result.note = "this back end is not used for it";
    } else {
        const Count each = fft.shape.length * fft.shape.complex_bytes();
        const Count count = fft_batch(fft.shape, std::max<Count>(bytes / each, 1));
        BatchedFft batch(device, fft.shape, fft.backend, count);
        // Zeros stay zeros however often they are transformed.
        batch.run(count, [&](const Buffer& input) { device.compute_queue().fill(input, {0, count * each}); });
        result.seconds = seconds_per_call(device, [&] { batch.run(count, [](const Buffer&) {}); });
        result.bytes = 2 * count * each;
        result.least_seconds = static_cast<double>(result.bytes) / limits.memory.rate();
        result.limit = "memory";
    }
    return result;
}

}  // namespace skymill
