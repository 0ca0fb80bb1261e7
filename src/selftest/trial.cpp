#include "selftest/trial.h"

#include <cmath>
#include <numbers>

#include "scheduler/run.h"

namespace skymill {

Noise::Noise(RecordingInfo recording, float mean)
    : info(std::move(recording)), values(info.rows() * info.row_size() * (info.samples.complex ? 2 : 1)) {
    // The standard library's distributions differ from one implementation to the next.
    std::uint64_t state = 1;
    const auto uniform = [&] {
        state = state * 6364136223846793005U + 1442695040888963407U;
        return (static_cast<double>(state >> 11) + 0.5) * 0x1p-53;
    };
    for (float& value : values) {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        value = mean + static_cast<float>(radius * std::cos(2 * std::numbers::pi * uniform()));
    }
}

std::complex<double> Noise::sample(Count time, Count element) const {
    const Count index = time * info.row_size() + element;
    if (info.samples.complex) return {values[2 * index], values[2 * index + 1]};
    return values[index];
}

Spectrum host_transform(const Spectrum& samples) {
    const std::size_t length = samples.size();
    if (length == 1) return samples;
    std::size_t radix = 2;
    while (length % radix != 0) ++radix;
    Spectrum spectrum(length);
    for (std::size_t first = 0; first < radix; ++first) {
        Spectrum part;
        for (std::size_t i = first; i < length; i += radix) part.push_back(samples[i]);
        part = host_transform(part);
        for (std::size_t bin = 0; bin < length; ++bin) {
            const double turns = static_cast<double>(bin * first % length) / static_cast<double>(length);
            spectrum[bin] += part[bin % part.size()] * std::polar(1.0, -2 * std::numbers::pi * turns);
        }
    }
    return spectrum;
}

void append_parts(Numbers& numbers, std::complex<double> value) {
    numbers.insert(numbers.end(), {value.real(), value.imag()});
}

void Trial::run(const std::string& pipeline, Reader& reader, Count block) {
    CheckingSink outputs;
    run_recording(device_, parse_pipeline(pipeline, "selftest"), reader, outputs, {.block = block});
    tables_ = std::move(outputs.tables);
    streams_.clear();
    for (const auto& [name, stream] : outputs.streams) streams_[name] = stream.values();
    for (const Timeline::Span& span : device_.timeline()->take()) result_.launched.insert(span.name);
}

void Trial::run(const std::string& pipeline, const Noise& recording, Count block) {
    MemoryReader reader(recording.info, std::as_bytes(std::span(recording.values)));
    run(pipeline, reader, block);
}

const Numbers& Trial::stream(const std::string& name) const {
    const auto found = streams_.find(streams_.contains(name) ? name : name + "/data");
    if (found == streams_.end()) fail("there is no output '{}'", name);
    return found->second;
}

const Table& Trial::table(const std::string& name) const {
    const auto found = tables_.find(name);
    if (found == tables_.end()) fail("there is no table '{}'", name);
    return found->second;
}

void Trial::expect_stream(const std::string& name, const Numbers& expected, double tolerance) {
    const double error = relative_rms(stream(name), expected);
    record(error, tolerance,
           std::isfinite(error)
               ? fmt::format("'{}' is off by {:.2g} of its size, and may be by {:.2g}", name, error, tolerance)
               : fmt::format("'{}' has the wrong size, or the wrong values are missing or infinite", name));
}

void Trial::expect_near(const std::string& what, double value, double expected, double tolerance) {
    record(std::abs(value - expected), tolerance,
           fmt::format("{} is {:.7g}, not {:.7g} +- {:.2g}", what, value, expected, tolerance));
}

void Trial::expect_launch(const std::string& name) {
    if (!result_.launched.contains(name))
        result_.faults.push_back(name + " did not run; something else stood in for it");
}

void Trial::prefer_launch(const std::string& name) {
    if (!result_.launched.contains(name))
        result_.avoided.push_back(name + " did not pass its test; another way stood in");
}

void Trial::record(double error, double tolerance, const std::string& fault) {
    if (std::isnan(error)) error = INFINITY;
    if (error > tolerance) result_.faults.push_back(fault);
    if (error > 0) result_.share_of_tolerance = std::max(result_.share_of_tolerance, error / tolerance);
}

}  // namespace skymill
