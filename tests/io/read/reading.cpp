#include "io/read/reading.h"

#include <fmt/format.h>

#include <random>

#include "core/text.h"
#include "io/read/samples.h"
#include "io/read/strided.h"

namespace skymill::test {

std::string packed(Count count, int bits, const std::function<Count(Count)>& code, bool high_first) {
    std::string bytes(ceil_div(count * bits, 8), '\0');
    for (Count i = 0; i < count; ++i) {
        const Count first = high_first && bits < 8 ? i * bits / 8 * 8 + 8 - bits - i * bits % 8 : i * bits;
        const Count value = code(i);
        for (Count bit = 0; bit < bits; ++bit) {
            char& byte = bytes[(first + bit) / 8];
            byte = static_cast<char>(byte | (value >> bit & 1) << (first + bit) % 8);
        }
    }
    return bytes;
}

Count scrambled(Count index, Count limit) {
    std::uint64_t state = (index + 1) * 0x9E3779B97F4A7C15;
    state = (state ^ state >> 29) * 0xBF58476D1CE4E5B9;
    return static_cast<Count>(state >> 24) % limit;
}

std::string sigproc_text(const std::string& text) {
    return bytes_of(static_cast<std::int32_t>(text.size())) + text;
}

std::string sigproc_fields(const std::vector<std::pair<std::string, Value>>& fields) {
    std::string bytes;
    for (const auto& [key, value] : fields) {
        bytes += sigproc_text(key);
        if (const auto* count = std::get_if<Count>(&value)) bytes += bytes_of(static_cast<std::int32_t>(*count));
        if (const auto* real = std::get_if<double>(&value)) bytes += bytes_of(*real);
        if (const auto* text = std::get_if<std::string>(&value)) bytes += sigproc_text(*text);
    }
    return bytes;
}

std::string sigproc_header(const std::string& fields) {
    return sigproc_text("HEADER_START") + fields + sigproc_text("HEADER_END");
}

std::string cards(const std::vector<std::pair<std::string, std::string>>& fields) {
    std::string text;
    for (const auto& [key, value] : fields) {
        text += fmt::format("{:<8}= {:<70}", key, value.starts_with('\'') ? value : fmt::format("{:>20}", value));
    }
    return text + fmt::format("{:<80}", "END");
}

std::string save(const TemporaryFolder& folder, const std::string& name, const std::string& bytes) {
    write_text_file(folder / name, bytes);
    return folder / name;
}

Box whole(const Reader& reader) {
    Box box;
    for (const Axis& axis : reader.info().axes) box.push_back({0, axis.length});
    return box;
}

std::vector<Count> shape_of(const Reader& reader) {
    return box_shape(whole(reader));
}

std::vector<double> values_of(Reader& reader, Box box, std::vector<std::string>* warnings) {
    const SampleFormat& format = reader.info().samples;
    constexpr std::byte sentinel{0xA5};
    const Count size = format.bytes(box_size(box));
    std::vector<std::byte> bytes(size + 1, sentinel);
    const Reader::Delivery delivery = reader.read(box, std::span(bytes).first(size));
    CHECK(bytes.back() == sentinel);
    if (warnings != nullptr) *warnings = delivery.warnings;
    box[time_axis].count = delivery.rows;
    const Count parts = format.complex ? 2 : 1;
    std::vector<double> values(box_size(box) * parts);
    unpack_samples(format, bytes.data(), 0, std::span(values));
    for (Box part : delivery.missing) {
        for (std::size_t axis = 0; axis < box.size(); ++axis) {
            REQUIRE(overlap(part[axis], box[axis]) == part[axis]);
            part[axis].first -= box[axis].first;
        }
        for_each_run(box_shape(box), part,
                     [&](Count first, Count count) { std::fill_n(&values[first * parts], count * parts, missing); });
    }
    return values;
}

void check_box(Reader& reader, const Box& box, const Truth& truth) {
    const std::vector<double> values = values_of(reader, box);
    const Count parts = reader.info().samples.complex ? 2 : 1;
    REQUIRE(std::ssize(values) == box_size(box) * parts);
    std::string wrong;
    const Count line = box[channel_axis].count * parts;
    for (Count i = 0; i < std::ssize(values) && wrong.empty(); ++i) {
        const Count channel = box[channel_axis].first * parts + i % line;
        const Count pol = box[pol_axis].first + i / line % box[pol_axis].count;
        const Count beam = box[beam_axis].first + i / line / box[pol_axis].count % box[beam_axis].count;
        const Count time = box[time_axis].first + i / line / box[pol_axis].count / box[beam_axis].count;
        const double expected = truth(time, beam, pol, channel);
        if (values[i] == expected || (std::isnan(values[i]) && std::isnan(expected))) continue;
        wrong = fmt::format("[{}, {}, {}, {}] is {}, not {}", time, beam, pol, channel, values[i], expected);
    }
    CHECK(wrong == "");  // NOLINT(readability-container-size-empty): a failure then shows the text.
}

void check_recording(Reader& reader, const std::vector<Count>& shape, const Truth& truth) {
    REQUIRE(shape_of(reader) == shape);
    check_box(reader, whole(reader), truth);
    std::mt19937 random(7);
    for (int trial = 0; trial < 30; ++trial) {
        Box box = whole(reader);
        for (Range& range : box) {
            if (random() % 3 == 0) continue;
            range.first = static_cast<Count>(random() % range.count);
            range.count = 1 + static_cast<Count>(random() % (range.count - range.first));
        }
        check_box(reader, box, truth);
    }
}

std::string warnings_of(const Reader& reader) {
    return joined(reader.info().warnings, "\n");
}

std::string refusal(const std::string& path, const InputOptions& options) {
    std::string message = error_of([&] {
        const auto reader = open_recording(path, options);
        values_of(*reader, whole(*reader));
    });
    CHECK_CONTAINS(message, path.substr(0, path.rfind('.')));
    return message;
}

}  // namespace skymill::test
