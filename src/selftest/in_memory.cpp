#include "selftest/in_memory.h"

#include <cmath>
#include <cstring>

#include "core/error.h"

namespace skymill {
namespace {

/// Marks values that nothing has written.
constexpr double unwritten = -7.77e77;

template <typename Number>
double number_at(std::span<const std::byte> bytes, Count index) {
    Number number{};
    std::memcpy(&number, bytes.data() + index * sizeof number, sizeof number);
    return number;
}

class MemoryWriter : public StreamSink {
public:
    explicit MemoryWriter(MemorySink::Stream& stream) : stream_(stream), grows_(stream.info.rows() == unknown_length) {
        if (grows_) stream.info.axes[0].length = 0;
        resize();
    }

    void write(const Box& box, std::span<const std::byte> values) override {
        if (grows_) stream_.info.axes[0].length = box[0].end();
        resize();
        const Element element = stream_.info.element;
        const auto widen = element == Element::int32 ? number_at<int>
                           : is_double(element)      ? number_at<double>
                                                     : number_at<float>;
        Count next = 0;
        for_each_run(lengths_of(stream_.info.axes), box, [&](Count offset, Count count) {
            for (Count i = offset * parts(); i < (offset + count) * parts(); ++i) {
                if (stream_.values.at(i) != unwritten) fail("a value was written twice");
                stream_.values[i] = widen(values, next++);
            }
        });
    }

private:
    Count parts() const { return is_complex(stream_.info.element) ? 2 : 1; }
    void resize() { stream_.values.resize(stream_.info.rows() * stream_.info.row_size() * parts(), unwritten); }

    MemorySink::Stream& stream_;
    bool grows_;
};

}  // namespace

MemoryReader::MemoryReader(RecordingInfo info, std::span<const std::byte> bytes, bool as_pipe, std::vector<Box> missing)
    : info_(std::move(info)), shape_(lengths_of(info_.axes)), bytes_(bytes), missing_(std::move(missing)) {
    if (as_pipe) info_.axes[time_axis].length = unknown_length;
}

Reader::Delivery MemoryReader::read(const Box& wanted, std::span<std::byte> into) {
    Box box = wanted;
    box[time_axis] = overlap(box[time_axis], {0, shape_[time_axis]});
    for_each_run(shape_, box, [&](Count offset, Count count) {
        const auto run = bytes_.subspan(info_.samples.bytes(offset), info_.samples.bytes(count));
        std::ranges::copy(run, into.begin());
        into = into.subspan(run.size());
    });
    Delivery delivery{.rows = box[time_axis].count};
    for (const Box& declared : missing_) {
        const Box part = shared_box(declared, box);
        if (box_size(part) > 0) delivery.missing.push_back(part);
    }
    return delivery;
}

StreamSink& MemorySink::add_stream(const std::string& group, const std::string& name, const StreamInfo& info) {
    return *writers_.emplace_back(std::make_unique<MemoryWriter>(streams[group + "/" + name] = {info}));
}

void MemorySink::commit(const Attributes& root) {
    attributes = root;
    for (const auto& [name, stream] : streams) {
        if (std::ranges::count(stream.values, unwritten) > 0) fail("part of {} was never written", name);
    }
}

std::vector<Count> lengths_of(const std::vector<Axis>& axes) {
    std::vector<Count> lengths;
    lengths.reserve(axes.size());
    for (const Axis& axis : axes) lengths.push_back(axis.length);
    return lengths;
}

RecordingInfo plain_recording(Count times, Count beams, Count pols, Count channels, bool complex) {
    RecordingInfo info;
    info.samples.complex = complex;
    info.axes = {{"time", times, "s", 0, 1e-3}, {"beam", beams}, {"pol", pols}, {"channel", channels, "MHz", 1500, -1}};
    info.observation.start = Epoch(60000);
    info.observation.channel_width = -1;
    return info;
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

}  // namespace skymill
