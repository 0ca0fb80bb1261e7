#include "benchmark/pipelines.h"

#include "scheduler/run.h"

namespace skymill {
namespace {

class Discard : public OutputSink, StreamSink {
    StreamSink& add_stream(const std::string& /*group*/, const std::string& /*name*/,
                           const StreamInfo& /*info*/) override {
        return *this;
    }
    void add_table(const std::string& /*group*/, const Table& /*table*/) override {}
    void commit(const Attributes& /*attributes*/) override {}
    void write(const Box& /*box*/, std::span<const std::byte> /*values*/) override {}
};

Measurement stage_measurement(const std::string& id, std::string name, const std::string& pipeline,
                              const std::vector<Timeline::Span>& spans, const HardwareLimits& limits) {
    Measurement stage{.kind = Measurement::Kind::stage, .name = std::move(name), .pipeline = pipeline};
    for (const Timeline::Span& span : spans) {
        if (span.lane != Timeline::Lane::compute || span.stage != id) continue;
        stage.seconds += span.end - span.start;
        stage.bytes += span.bytes;
    }
    if (stage.seconds <= 0) {
        stage.seconds = 0;
        stage.note = "fused into a later stage, or needs no kernel";
    } else {
        stage.least_seconds = static_cast<double>(stage.bytes) / limits.memory.rate();
        stage.limit = "memory";
    }
    return stage;
}

/// No run can be faster than one upload of its recording, or than the memory traffic of its stages.
void set_floor(Measurement& whole, const std::vector<Measurement>& stages, const HardwareLimits& limits) {
    const double bus = static_cast<double>(whole.bytes) / limits.upload.rate();
    double memory = 0;
    for (const Measurement& stage : stages) memory += stage.least_seconds;
    whole.least_seconds = std::max(bus, memory);
    whole.limit = bus > memory ? "bus" : "memory";
}

}  // namespace

std::vector<Measurement> measure_pipeline(Device& device, const Workload& workload, SimulatedRecordings& recordings,
                                          const HardwareLimits& limits, const std::stop_token& stop) {
    const Pipeline pipeline = pipeline_of(workload);
    const std::string& path = recordings.path(workload.data);
    Measurement whole{Measurement::Kind::pipeline, workload.name};
    std::vector<Timeline::Span> spans;
    const auto run_once = [&] {
        device.timeline()->take();
        const double start = now();
        const auto reader = open_recording(path, pipeline.input);
        const RecordingInfo& info = reader->info();
        Discard sink;
        run_recording(device, pipeline, *reader, sink, {.temporary_folder = recordings.folder(), .stop = stop});
        const double seconds = now() - start;
        spans = device.timeline()->take();
        whole.bytes = info.samples.bytes(info.rows() * info.row_size());
        whole.sky_seconds = static_cast<double>(info.rows()) * info.axes[time_axis].step;
        return seconds;
    };
    run_once();  // Compiles, and fills the pools.
    whole.seconds = median_seconds(run_once, 1);

    std::vector<Measurement> results{stage_measurement("input", "unpacking", workload.name, spans, limits)};
    for (const Pipeline::Stage& stage : pipeline.stages) {
        const std::string& type = stage.type->name;
        const std::string name = stage.id == type ? type : fmt::format("{} ({})", type, stage.id);
        results.push_back(stage_measurement(stage.id, name, workload.name, spans, limits));
    }
    set_floor(whole, results, limits);
    results.insert(results.begin(), whole);
    return results;
}

}  // namespace skymill
