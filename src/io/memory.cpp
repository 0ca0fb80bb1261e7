#include "io/memory.h"

#include <cstring>

#include "core/error.h"
#include "io/more_rows.h"
#include "io/read/strided.h"

namespace skymill {
namespace {

template <typename Number>
std::vector<double> widened(std::span<const std::byte> bytes) {
    std::vector<double> values(bytes.size() / sizeof(Number));
    for (std::size_t i = 0; i < values.size(); ++i) {
        Number number{};
        std::memcpy(&number, &bytes[i * sizeof number], sizeof number);
        values[i] = number;
    }
    return values;
}

class MemoryWriter final : public StreamSink {
public:
    explicit MemoryWriter(MemorySink::Stream& stream) : stream_(stream), grows_(stream.info.rows() == unknown_length) {
        if (grows_) stream.info.axes[0].length = 0;
        resize();
    }

    void write(const Box& box, std::span<const std::byte> values) override {
        if (grows_) stream_.info.axes[0].length = std::max(stream_.info.axes[0].length, box[0].end());
        resize();
        const Count size = element_bytes(stream_.info.element);
        for_each_run(lengths_of(stream_.info.axes), box, [&](Count offset, Count count) {
            std::ranges::copy(values.first(count * size), stream_.bytes.begin() + offset * size);
            values = values.subspan(count * size);
        });
    }

private:
    void resize() {
        stream_.bytes.resize(stream_.info.rows() * stream_.info.row_size() * element_bytes(stream_.info.element));
    }

    MemorySink::Stream& stream_;
    bool grows_;
};

}  // namespace

MemoryReader::MemoryReader(RecordingInfo info, std::span<const std::byte> bytes, std::vector<Box> missing)
    : info_(std::move(info)), bytes_(bytes), missing_(std::move(missing)) {
    const std::vector<std::string> names{"time", "beam", "pol", "channel"};
    if (!std::ranges::equal(info_.axes, names, {}, &Axis::name))
        fail<UsageError>("a recording's axes are time, beam, pol and channel, not {}", describe_shape(info_.axes));
    for (const Axis& axis : info_.axes) whole_.push_back({0, axis.length});
    if (const Count needed = info_.samples.bytes(box_size(whole_)); needed != std::ssize(bytes)) {
        fail<UsageError>("{} samples of {} take {} bytes, but {} were given", sample_type_name(info_.samples.type),
                         describe_shape(info_.axes), needed, bytes.size());
    }
}

Reader::Delivery MemoryReader::read(const Box& wanted, std::span<std::byte> into) {
    const Box box = shared_box(wanted, whole_);
    if (box_size(box) > 0) {
        plan_transfer(info_.samples.bits(), box, whole_, dense_strides(box_shape(whole_)), box,
                      dense_strides(box_shape(box)))
            .copy(bytes_.data(), into.data());
    }
    Delivery delivery{.rows = box[time_axis].count};
    for (const Box& declared : missing_) {
        const Box part = shared_box(declared, box);
        if (box_size(part) > 0) delivery.missing.push_back(part);
    }
    return delivery;
}

std::vector<double> MemorySink::Stream::values() const {
    if (info.element == Element::int32) return widened<std::int32_t>(bytes);
    return is_double(info.element) ? widened<double>(bytes) : widened<float>(bytes);
}

void MemorySink::add_rows(const std::string& group, const Table& rows) {
    const auto [entry, is_first] = tables.try_emplace(group, rows);
    if (!is_first) append_rows(entry->second, rows, fmt::format("output '{}'", group));
}

StreamSink& MemorySink::add_stream(const std::string& group, const std::string& name, const StreamInfo& info) {
    return *writers_.emplace_back(std::make_unique<MemoryWriter>(streams[group + "/" + name] = {info}));
}

}  // namespace skymill
