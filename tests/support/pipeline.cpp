#include "support/pipeline.h"

#include <cmath>
#include <random>

#include "scheduler/recording_run.h"

namespace skymill::test {
namespace {

std::vector<Count> lengths_of(const std::vector<Axis>& axes) {
    std::vector<Count> lengths;
    lengths.reserve(axes.size());
    for (const Axis& axis : axes) lengths.push_back(axis.length);
    return lengths;
}

class MemoryReader : public Reader {
public:
    MemoryReader(const Samples& samples, bool as_pipe) : samples_(samples), info_(samples.info) {
        if (as_pipe) info_.axes[time_axis].length = unknown_length;
    }

    const RecordingInfo& info() const override { return info_; }

    Delivery read(const Box& wanted, std::span<std::byte> into) override {
        Box box = wanted;
        box[time_axis] = overlap(box[time_axis], {0, samples_.info.rows()});
        const Count size = info_.samples.bytes(1);
        for_each_run(lengths_of(samples_.info.axes), box, [&](Count offset, Count count) {
            std::ranges::copy(std::as_bytes(std::span(samples_.values)).subspan(offset * size, count * size),
                              into.begin());
            into = into.subspan(count * size);
        });
        return {.rows = box[time_axis].count};
    }

private:
    const Samples& samples_;
    RecordingInfo info_;
};

/// Marks values that nothing has written.
constexpr double unwritten = -7.77e77;

class MemoryStream : public StreamSink {
public:
    explicit MemoryStream(Output& output) : output_(output), grows_(output.info.rows() == unknown_length) {
        if (grows_) output.info.axes[0].length = 0;
        resize();
    }

    void write(const Box& box, std::span<const std::byte> values) override {
        if (grows_) output_.info.axes[0].length = box[0].end();
        resize();
        const Element element = output_.info.element;
        Count next = 0;
        for_each_run(output_.shape(), box, [&](Count offset, Count count) {
            for (Count i = offset * parts(); i < (offset + count) * parts(); ++i, ++next) {
                double& value = output_.values.at(i);
                if (value != unwritten) fail("a value was written twice");
                if (element == Element::int32)
                    value = reinterpret_cast<const int*>(values.data())[next];
                else if (is_double(element))
                    value = reinterpret_cast<const double*>(values.data())[next];
                else
                    value = reinterpret_cast<const float*>(values.data())[next];
            }
        });
    }

private:
    Count parts() const { return is_complex(output_.info.element) ? 2 : 1; }
    void resize() { output_.values.resize(output_.info.rows() * output_.info.row_size() * parts(), unwritten); }

    Output& output_;
    bool grows_;
};

class MemorySink : public OutputSink {
public:
    StreamSink& add_stream(const std::string& group, const std::string& name, const StreamInfo& info) override {
        return streams_.emplace_back(results.streams[group + "/" + name] = {info});
    }

    void add_table(const std::string& group, const Table& table) override { results.tables[group] = table; }

    void commit(const Attributes& attributes) override {
        results.attributes = attributes;
        for (const auto& [name, output] : results.streams) {
            if (std::ranges::count(output.values, unwritten) > 0) fail("part of {} was never written", name);
        }
    }

    Results results;

private:
    std::deque<MemoryStream> streams_;
};

DeviceInfo device_under_test() {
    const char* choice = std::getenv("SKYMILL_DEVICE");
    return choose_devices(list_devices(),
                          choice != nullptr ? std::vector<std::string>{choice} : std::vector<std::string>{})[0];
}

/// A CPU that is given the kernels that a GPU gets.
Device& device_as_gpu() {
    if (!device().is_cpu()) return device();
    DeviceInfo info = device().info();
    info.kind = DeviceKind::gpu;
    static auto* const opened = new Device(info);
    return *opened;
}

Pipeline pipeline_from(const std::string& text, const RunSettings& settings) {
    const bool is_name = text.find(':') == std::string::npos;
    return is_name ? load_pipeline(text, settings.sets) : parse_pipeline(text, "test.yaml", settings.sets);
}

Results run_on(const Pipeline& pipeline, Reader& reader, const RunSettings& settings) {
    Device& chosen = settings.as_gpu ? device_as_gpu() : device();
    const Plan plan = make_plan(pipeline, reader.info(), limits_for(chosen.info(), settings.memory, settings.block));
    MemorySink sink;
    const RunReport report = RecordingRun(chosen, reader, plan).run(sink, P_tmpdir);
    sink.commit(report.attributes());
    sink.results.warnings = report.warnings;
    sink.results.passes = std::ssize(plan.passes);
    for (const Pass& pass : plan.passes) sink.results.most_tiles = std::max(sink.results.most_tiles, pass.tiles());
    return std::move(sink.results);
}

}  // namespace

Device& device() {
    // Never closed: a driver may be gone before static objects are destroyed.
    static auto* const opened = new Device(device_under_test());
    return *opened;
}

Samples::Samples(Count times, Count beams, Count pols, Count channels, bool complex)
    : values(times * beams * pols * channels * (complex ? 2 : 1)) {
    info.samples.complex = complex;
    info.axes = {{"time", times, "s", 0, 1e-3}, {"beam", beams}, {"pol", pols}, {"channel", channels, "MHz", 1500, -1}};
    info.observation.start_mjd = 60000;
    info.observation.channel_width = -1;
}

Samples& Samples::noise(unsigned seed, float mean, float sigma) {
    std::mt19937 random(seed);
    std::normal_distribution<float> normal(mean, sigma);
    for (float& value : values) value += normal(random);
    return *this;
}

float& Samples::at(Count time, Count beam, Count pol, Count channel) {
    const auto& axes = info.axes;
    const Count index =
        ((time * axes[beam_axis].length + beam) * axes[pol_axis].length + pol) * axes[channel_axis].length + channel;
    return values.at(index * (info.samples.complex ? 2 : 1));
}

std::vector<Count> Output::shape() const {
    return lengths_of(info.axes);
}

double Output::at(const std::vector<Count>& index) const {
    return complex_at(index).real();
}

std::complex<double> Output::complex_at(const std::vector<Count>& index) const {
    if (index.size() != info.axes.size()) fail("{} indices for {}", index.size(), describe_shape(info.axes));
    Count offset = 0;
    for (std::size_t i = 0; i < index.size(); ++i) {
        if (index[i] < 0 || index[i] >= info.axes[i].length)
            fail("index {} is outside {}", index[i], describe_shape(info.axes));
        offset = offset * info.axes[i].length + index[i];
    }
    if (is_complex(info.element)) return {values[2 * offset], values[2 * offset + 1]};
    return values[offset];
}

const Output& Results::operator[](const std::string& name) const {
    const auto found = streams.find(streams.contains(name) ? name : name + "/data");
    if (found == streams.end()) fail("the pipeline wrote no '{}'", name);
    return found->second;
}

Results run_pipeline(const std::string& pipeline, const Samples& samples, const RunSettings& settings) {
    MemoryReader reader(samples, settings.as_pipe);
    return run_on(pipeline_from(pipeline, settings), reader, settings);
}

Results run_pipeline(const std::string& pipeline, const std::string& recording_path, const RunSettings& settings) {
    const Pipeline parsed = pipeline_from(pipeline, settings);
    return run_on(parsed, *open_recording(recording_path, parsed.input), settings);
}

double relative_rms(const std::vector<double>& values, const std::vector<double>& reference) {
    if (values.size() != reference.size()) return INFINITY;
    double error = 0;
    double size = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (std::isnan(values[i]) != std::isnan(reference[i])) return INFINITY;
        if (std::isnan(values[i])) continue;
        error += (values[i] - reference[i]) * (values[i] - reference[i]);
        size += reference[i] * reference[i];
    }
    return error == 0 ? 0 : std::sqrt(error / size);
}

}  // namespace skymill::test
