#include "stages/spectra/fused_fft.h"

#include <doctest/doctest.h>

#include "twin.h"

namespace skymill::test {
namespace {

using Variant = FusedFft::Variant;

struct FusedOutput {
    std::vector<double> values;
    bool overflowed = false;
};

/// Runs one variant, whichever the device would choose, on series that start at both even and odd places.
FusedOutput run_fused(const Samples& samples, const FftRequest& request, Count run, Variant variant) {
    Graph graph(samples.info);
    const Transform transform = Transform::plan(graph, graph.input(), request, "time", false);
    REQUIRE(can_fuse(transform));
    const StreamInfo& info = graph.info(transform.input);
    const Count parts = samples.info.samples.complex ? 2 : 1;
    const Count pitch = info.rows() | 1;
    std::vector<float> series(pitch * info.row_size() * parts);
    for (Count i = 0; i < std::ssize(samples.values); ++i) {
        const Count element = i / parts;
        series[(element % info.row_size() * pitch + element / info.row_size()) * parts + i % parts] = samples.values[i];
    }
    const WindowGrid grid =
        transform.grid({{device().constant(series)}, pitch, {0, info.rows()}, info.rows(), &info}, run);

    std::vector<float> flag_and_values(1 + grid.runs() * transform.bins() * (variant == Variant::spectra ? 2 : 1));
    const auto bytes = std::as_writable_bytes(std::span(flag_and_values));
    const Buffer output = device().allocate(std::ssize(bytes) - 4);
    const Buffer flag = device().allocate(4);
    Queue& queue = device().compute_queue();
    queue.fill(output, {0, output.bytes}, 0x52345678);
    queue.fill(flag, {0, 4});
    const FusedFft fused(device(), transform, variant);
    fused.prove(device(), transform);
    fused.run(device(), transform, grid, {output}, {flag});
    queue.read(flag, 0, bytes.first(4));
    wait_for(queue.read(output, 0, bytes.subspan(4)));
    return {{flag_and_values.begin() + 1, flag_and_values.end()},
            std::bit_cast<std::uint32_t>(flag_and_values[0]) != 0};
}

void check_fused(Variant variant, const Samples& samples, const FftRequest& request, Count run) {
    INFO(request.length, " points, variant ", static_cast<int>(variant), ", run ", run);
    const bool complex = samples.info.samples.complex;
    const Count row_size = samples.info.axes[channel_axis].length * (complex ? request.length : request.length / 2 + 1);
    const Complexes spectra = twin_spectra(samples, request);
    const FusedOutput output = run_fused(samples, request, run, variant);
    CHECK(relative_rms(output.values,
                       variant == Variant::spectra ? parts_of(spectra) : twin_power(spectra, row_size, run)) < 2e-6);
    CHECK_FALSE(output.overflowed);
    if (request.detrend && request.taper == Taper::none && !complex) CHECK(output.values[0] == 0);
}

std::vector<Variant> power_variants() {
    if (!device().is_cpu()) return {Variant::power};
    return {Variant::power, Variant::cpu_power};
}

}  // namespace

TEST_CASE("the fused kernels match the twin in each arrangement of passes") {
    for (const Count points : {128, 256, 512, 1024, 2048, 4096, 8192, 16384}) {
        const Samples samples = Samples(points * 3, 1, 1, 3).noise(1, 1e4F);
        for (const Variant variant : power_variants()) {
            // These differ from their neighbours only in a radix, and a CPU takes seconds to compile each.
            if (device().is_cpu() && variant == Variant::power && (points == 512 || points == 4096 || points == 8192))
                continue;
            check_fused(variant, samples, {.length = points, .step = points / 2, .detrend = true}, 3);
        }
    }
}

TEST_CASE("the fused kernels do any count of series") {
    for (const Variant variant : power_variants()) {
        for (const Count series : {1, 7, 9, 103}) {
            check_fused(variant, Samples(700, 1, 1, series).noise(2, 0.1F), {.length = 256, .step = 101}, 1);
        }
    }
}

TEST_CASE("the fused kernels fill missing samples, skip missing windows, detrend and taper") {
    for (const bool complex : {false, true}) {
        for (const FftRequest& request : every_taper_and_detrend(complex ? 128 : 256)) {
            const Samples samples = samples_with_gaps(request, complex);
            check_fused(Variant::spectra, samples, request, 1);
            for (const Variant variant : complex ? std::vector{Variant::power} : power_variants()) {
                check_fused(variant, samples, request, 4);
            }
        }
    }
}

TEST_CASE("the fused kernels are not upset by one huge sample") {
    for (const Count place : {0, 1, 128, 129, 255}) {
        Samples samples = Samples(256, 1, 1, 1).noise(5, 100);
        samples.at(place, 0, 0, 0) = 1e7F;
        for (const Variant variant : power_variants())
            check_fused(variant, samples, {.length = 256, .detrend = true}, 1);
    }
}

TEST_CASE("the fused kernels report an overflow, and do not call it missing") {
    for (const float sigma : {1e19F, 1e37F}) {
        for (const Variant variant : power_variants()) {
            const FusedOutput sums = run_fused(Samples(256, 1, 1, 1).noise(4, 0, sigma), {.length = 256}, 1, variant);
            CHECK(sums.overflowed);
            CHECK(std::ranges::none_of(sums.values, [](double sum) { return std::isnan(sum); }));
        }
    }
}

TEST_CASE("a fused kernel that gives a wrong answer fails its proof") {
    Graph graph(Samples(256, 1, 1, 1).info);
    const Transform plain = Transform::plan(graph, graph.input(), {.length = 256}, "time", false);
    Transform tapered = plain;
    tapered.taper = Taper::hamming;
    for (const Variant variant : {Variant::spectra, Variant::power}) {
        CHECK_THROWS_WITH_AS(FusedFft(device(), tapered, variant).prove(device(), plain),
                             doctest::Contains("wrong answer"), Error);
    }
}

}  // namespace skymill::test
