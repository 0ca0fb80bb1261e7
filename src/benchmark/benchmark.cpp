#include "benchmark/benchmark.h"

#include "benchmark/pipelines.h"
#include "core/text.h"

namespace skymill {

std::vector<std::string> benchmark_names(const std::vector<std::string>& only) {
    std::vector<std::string> names;
    for (const FftCase& fft : fft_cases()) names.push_back(fft.name);
    for (const Workload& workload : workloads()) names.push_back(workload.name);
    for (const std::string& start : only) {
        if (std::ranges::any_of(names, [&](const std::string& name) { return name.starts_with(start); })) continue;
        fail<UsageError>("--only {}: nothing of that name is measured; {}", start, suggestion(start, names));
    }
    std::erase_if(names, [&](const std::string& name) {
        return !only.empty() &&
               std::ranges::none_of(only, [&](const std::string& start) { return name.starts_with(start); });
    });
    return names;
}

std::vector<Measurement> run_benchmark(const DeviceInfo& info, const BenchmarkSettings& settings) {
    const std::vector<std::string> names = benchmark_names(settings.only);
    const Count bytes = settings.bytes > 0 ? settings.bytes : Count{info.kind == DeviceKind::cpu ? 16 : 512} << 20;
    SimulatedRecordings recordings(bytes);
    std::optional<Device> device(std::in_place, info, true);
    // Larger than the recordings, so that it is not a cache that is measured.
    const HardwareLimits limits = measure_limits(*device, std::min(8 * bytes, Count{1} << 30));
    std::vector<Measurement> results{limits.upload, limits.download, limits.memory};

    const auto attempt = [&](Measurement::Kind kind, const std::string& name, const std::function<void()>& measure) {
        if (settings.stop.stop_requested() || std::ranges::find(names, name) == names.end()) return;
        if (settings.on_start) settings.on_start(name);
        try {
            measure();
        } catch (const Error& error) {
            if (!settings.stop.stop_requested())
                results.push_back({.kind = kind, .name = name, .note = error.what(), .failed = true});
            device.emplace(info, true);
        }
    };
    for (const FftCase& fft : fft_cases()) {
        attempt(Measurement::Kind::fft, fft.name, [&] { results.push_back(measure_fft(*device, fft, bytes, limits)); });
    }
    for (const Workload& workload : workloads()) {
        attempt(Measurement::Kind::pipeline, workload.name, [&] {
            for (Measurement& found : measure_pipeline(*device, workload, recordings, limits, settings.stop))
                results.push_back(std::move(found));
        });
    }
    return results;
}

std::optional<double> speed_against(const Measurement& measurement, const std::vector<Measurement>& others) {
    const auto like = std::ranges::find_if(others, [&](const Measurement& other) {
        return other.kind == measurement.kind && other.name == measurement.name &&
               other.pipeline == measurement.pipeline;
    });
    if (like == others.end() || measurement.seconds == 0 || like->seconds == 0 || like->bytes == 0) return std::nullopt;
    return measurement.rate() / like->rate();
}

}  // namespace skymill
