#include "io/read/formats/dada_storage.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "io/read/limits.h"
#include "io/read/recoded.h"
#include "io/read/samples.h"

namespace skymill {
namespace {

using AxisOrder = std::vector<RecordingAxis>;

constexpr std::string_view meerkat_instruments = "mkbf mkbfro meerkat";
constexpr std::string_view parkes_wideband_instruments = "medusa uwb";
constexpr std::string_view other_known_instruments = "caspsr kpsr dspsr";
/// Each has a layout of its own, often with weights or headers among the samples.
constexpr std::string_view unread_instruments =
    "aavs2 apsr asp boreas bpsr cpsr2 eda gmrt lfaasp lowcbf lump mopsr pa ska1";

bool is_from(const Header& header, std::string_view instruments) {
    return std::ranges::count(split_words(instruments), lower_case(header.text("INSTRUMENT"))) > 0;
}

bool is_from_known_instrument(const Header& header) {
    return is_from(header, meerkat_instruments) || is_from(header, parkes_wideband_instruments) ||
           is_from(header, other_known_instruments);
}

/// Without its spaces and the like: "offsetbinary".
std::string encoding_of(const Header& header) {
    std::string encoding = lower_case(header.text("ENCODING"));
    std::erase_if(encoding,
                  [](char letter) { return letter == ' ' || letter == '_' || letter == '-' || letter == '\''; });
    const bool wideband = is_from(header, parkes_wideband_instruments) && header.number("NBIT") == 16;
    return encoding.empty() && wideband ? "offsetbinary" : encoding;
}

/// For an instrument that stores a run of times for each channel of each polarisation: how many. Else 0.
Count block_rows_of(const Header& header, const RecordingInfo& info) {
    const Count bits = sample_bits(info.samples.type);
    const bool complex = info.samples.complex;
    const Count pols = info.axes[pol_axis].length;
    const bool one_channel = info.axes[channel_axis].length == 1;
    if (is_from(header, meerkat_instruments) && bits == 8 && complex) return 256;
    if (is_from(header, "kpsr") && bits == 8 && complex && pols == 1) return 128;
    if (is_from(header, "caspsr") && bits == 8 && !complex && pols == 2 && one_channel) return 4;
    if (is_from(header, parkes_wideband_instruments) && one_channel) {
        if (bits == 8 && complex) return 1;
        if (bits == 16 && complex) return 2048;
        const Count block_bytes = header.count("RESOLUTION", 1);
        if (bits == 32) return std::max<Count>(block_bytes / info.samples.bytes(info.row_size()), 1);
    }
    return 0;
}

/// The axes in ORDER, where A (antenna), B and S (signal) are beams; nothing if it has any other letter.
std::optional<AxisOrder> stated_order(const Header& header) {
    const std::map<char, RecordingAxis> axes{{'t', time_axis}, {'f', channel_axis}, {'p', pol_axis},
                                             {'a', beam_axis}, {'b', beam_axis},    {'s', beam_axis}};
    AxisOrder order;
    for (const char letter : lower_case(header.text("ORDER"))) {
        if (!axes.contains(letter)) return std::nullopt;
        order.push_back(axes.at(letter));
    }
    return order;
}

/// Whether `order`, which has only the axes of several entries, is time and then others, each once.
bool is_row_by_row(AxisOrder order) {
    const bool time_first = !order.empty() && order[0] == time_axis;
    std::ranges::sort(order);
    return time_first && std::ranges::adjacent_find(order) == order.end();
}

/// The order of the samples, from what the user or the header says. Where both leave it open, a warning names the one
/// that is taken.
AxisOrder order_of(const Header& header, const InputSettings& settings, RecordingInfo& info, const std::string& name) {
    const auto longer_than_one = [&](AxisOrder order) {
        std::erase_if(order, [&](RecordingAxis axis) { return axis != time_axis && info.axes[axis].length == 1; });
        return order;
    };
    AxisOrder usual = longer_than_one({time_axis, beam_axis, pol_axis, channel_axis});
    if (!settings.axes.empty()) {
        AxisOrder given = longer_than_one(settings.axes);
        if (is_row_by_row(given) && given.size() == usual.size()) return given;
        fail(
            "{}: input.axes of a PSRDADA file starts with time, and names each axis of several entries, as in "
            "time,channel,pol",
            name);
    }
    if (usual.size() == 1) return usual;
    if (is_from(header, "dspsr")) return longer_than_one({time_axis, beam_axis, channel_axis, pol_axis});

    const bool has_order = !header.text("ORDER").empty();
    AxisOrder stated = longer_than_one(stated_order(header).value_or(AxisOrder{}));
    if (has_order && !is_row_by_row(stated)) {
        fail("{}: ORDER is {:.20}; only orders that start with time, such as TPF and TFP, are read", name,
             header.text("ORDER"));
    }
    if (stated.size() == usual.size() && !is_from(header, unread_instruments)) return stated;
    if (is_from(header, unread_instruments) || (is_from_known_instrument(header) && !has_order)) {
        fail(
            "{}: the layout that INSTRUMENT {:.20} gives such samples is not read; if they lie time by time, give "
            "their order in input.axes",
            name, header.text("INSTRUMENT"));
    }
    if (usual.size() > 2) {
        std::vector<std::string> names;
        for (const RecordingAxis axis : usual) names.push_back(info.axes[axis].name);
        const std::string taken = joined(names);
        std::swap(names[names.size() - 1], names[names.size() - 2]);
        info.warnings.push_back(fmt::format(
            "the header does not give the order of the samples, and {} is taken; input.axes={} sets the other", taken,
            joined(names, ",")));
    }
    return usual;
}

FlatLayout dada_layout(const Header& header, Count offset, const InputSettings& settings, RecordingInfo& info,
                       const std::string& name) {
    FlatLayout layout{offset, 1, 0, std::vector<Count>(info.axes.size())};
    const Count block_rows = settings.axes.empty() ? block_rows_of(header, info) : 0;
    AxisOrder order{beam_axis, pol_axis, channel_axis, time_axis};
    if (block_rows == 0) order = order_of(header, settings, info, name);
    layout.record_rows = std::max<Count>(block_rows, 1);
    layout.swapped_pairs = block_rows > 0 && is_from(header, "mkbfro");
    Count stride = 1;
    for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
        layout.strides[*axis] = stride;
        stride *= *axis == time_axis ? layout.record_rows : info.axes[*axis].length;
    }
    if (stride > limits::row_samples)
        fail("{}: a block of its samples is past the limit of {}", name, limits::row_samples);
    return layout;
}

/// The code 0 is what fills a lost packet, and so is no signal, not the lowest value.
void from_offset_binary(std::span<std::byte> samples) {
    for (std::size_t at = 0; at < samples.size(); at += 2) {
        if (samples[at] != std::byte{0} || samples[at + 1] != std::byte{0}) samples[at + 1] ^= std::byte{0x80};
    }
}

/// The Parkes wideband receiver's 8-bit samples come with a scale and an offset for each polarisation.
Opened with_wideband_scales(Opened reader, const Header& header) {
    const SampleFormat stored = reader->info().samples;
    std::vector<std::array<float, 2>> scales;
    for (Count pol = 0; pol < reader->info().axes[pol_axis].length; ++pol) {
        const auto entry = [&](std::string_view key, double otherwise) {
            return static_cast<float>(
                std::clamp(header.number(fmt::format("{}_0_{}", key, pol)).value_or(otherwise), -1e30, 1e30));
        };
        scales.push_back({entry("DAT_SCL", 1), entry("DAT_OFF", 0)});
    }
    if (std::ranges::count(scales, std::array{1.0F, 0.0F}) == std::ssize(scales)) return reader;
    const auto rescale = [=](const Box& box, std::span<const std::byte> bytes, std::span<std::byte> into) {
        const std::span values(reinterpret_cast<float*>(into.data()), into.size() / sizeof(float));
        unpack_samples(stored, bytes.data(), 0, values);
        const Count run = box[channel_axis].count * (stored.complex ? 2 : 1);
        for (Count i = 0; i < std::ssize(values); ++i) {
            const auto [scale, zero] = scales[box[pol_axis].first + i / run % box[pol_axis].count];
            values[i] = values[i] * scale + zero;
        }
    };
    return recoded(std::move(reader), {SampleType::float32, stored.complex}, rescale);
}

}  // namespace

Count dada_beams(const Header& header, const InputSettings& settings, const std::string& name) {
    const bool antennas = header.number("NANT") > 1;
    const char* key = antennas ? "NANT" : "NBEAM";
    if (!(header.number(key) > 1)) return 1;
    const AxisOrder order = settings.axes.empty() ? stated_order(header).value_or(AxisOrder{}) : settings.axes;
    if (std::ranges::count(order, beam_axis) > 0) {
        // A beamformer's file may give both, and the antennas are then those that it summed.
        const bool both = antennas && header.number("NBEAM") > 1;
        return header.count(both && lower_case(header.text("ORDER")).find('a') == std::string::npos ? "NBEAM" : key);
    }
    if (!order.empty() || is_from_known_instrument(header)) return 1;
    const double bits = std::abs(header.number("NBIT").value_or(0)) * header.number("NDIM").value_or(1) *
                        header.number("NPOL").value_or(1) * header.number("NCHAN").value_or(1);
    const double stated_bits =
        header.number("BYTES_PER_SECOND").value_or(0) * header.number("TSAMP").value_or(0) * 8e-6;
    if (std::abs(stated_bits - bits) < bits / 100) return 1;
    fail(
        "{}: {} is {:.20}, and the header does not say whether or where the file holds them; give input.axes, with "
        "beam if it does",
        name, key, header.text(key));
}

SampleFormat dada_samples(const Header& header, const std::string& name) {
    const Count parts = header.count("NDIM", 1);
    if (parts != 1 && parts != 2) fail("{}: NDIM is {}, but samples are real (1) or complex (2)", name, parts);
    const bool complex = parts == 2;
    const std::map<double, SampleType> types{
        {8, SampleType::int8}, {16, SampleType::int16}, {32, SampleType::float32}, {64, SampleType::float64}};
    // Some writers mark floats with a negative NBIT.
    const double bits = header.number("NBIT").value_or(0);
    const auto type = types.find(bits <= -32 ? -bits : bits);
    if (type == types.end()) {
        fail("{}: NBIT is {:.20}; only 8, 16, 32 and 64 are read, since each instrument packs fewer bits its own way",
             name, header.text("NBIT"));
    }
    const std::string encoding = encoding_of(header);
    const bool floats = type->first >= 32;
    // A recorder's template may say TWOSCOMPLEMENT of floats too.
    if (encoding.empty() || encoding == "twoscomplement" || (floats && encoding.find("float") != std::string::npos)) {
        return {type->second, complex};
    }
    if (!floats && encoding == "unsigned") return {bits == 8 ? SampleType::uint8 : SampleType::uint16, complex};
    if (bits == 8 && encoding == "offsetbinary") return {SampleType::uint8, complex, centred_levels(8)};
    if (bits == 16 && encoding == "offsetbinary") return {SampleType::int16, complex};
    fail("{}: ENCODING {:.20} is not read at {} bits", name, header.text("ENCODING"), type->first);
}

Opened open_dada_samples(Source source, Count offset, RecordingInfo info, const InputSettings& settings) {
    const std::string name = source.name();
    const Attributes fields = info.header;
    const Header header(fields, name);
    const SampleFormat samples = info.samples;
    FlatLayout layout = dada_layout(header, offset, settings, info, name);
    Opened reader = std::make_unique<FlatReader>(std::move(source), std::move(info), std::move(layout));

    const Count width = sample_bits(samples.type) / 8;
    if (width == 1) {
        if (!is_from(header, parkes_wideband_instruments)) return reader;
        return with_wideband_scales(std::move(reader), header);
    }
    const bool big_endian = lower_case(header.text("ENDIAN")).starts_with("big");
    const bool offset_binary = encoding_of(header) == "offsetbinary";
    if (!big_endian && !offset_binary) return reader;
    return recoded(std::move(reader), samples, [=](const Box&, std::span<const std::byte>, std::span<std::byte> bytes) {
        if (big_endian) swap_bytes(bytes, width);
        if (offset_binary) from_offset_binary(bytes);
    });
}

}  // namespace skymill
