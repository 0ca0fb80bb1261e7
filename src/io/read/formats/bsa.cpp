#include "core/error.h"
#include "core/text.h"
#include "io/read/flat_reader.h"
#include "io/read/header.h"

namespace skymill {
namespace {

constexpr Count most_lines = 1000;
constexpr Count most_header_bytes = 1 << 20;
/// The header rounds the band centres to 1 kHz.
constexpr double frequency_rounding = 0.0011;
constexpr double local_time_hours = 4;

bool has_bsa_signature(std::string_view head) {
    return head.starts_with("numpar ") || head.starts_with("numpar\t");
}

/// Adds the header's lines to `fields`, and returns their bytes; nothing if `bytes` end first.
std::optional<Count> parse_bsa_header(std::string_view bytes, const std::string& name, Attributes& fields) {
    std::size_t at = 0;
    for (Count line = 0, lines = 1; line < lines; ++line) {
        const auto end = bytes.find('\n', at);
        if (end == std::string_view::npos) return std::nullopt;
        const std::string_view text = trimmed(bytes.substr(at, end - at));
        const std::string_view key = text.substr(0, text.find_first_of(" \t"));
        if (std::ranges::any_of(key, [](char letter) { return letter < ' ' || letter > '~'; })) {
            fail("{}: byte {}: samples start where numpar promises header line {}; the header is damaged", name, at,
                 line + 1);
        }
        fields[std::string(key)] = to_value(text.substr(key.size()));
        if (line == 0) lines = Header(fields, name).count("numpar");
        if (lines > most_lines) fail("{}: numpar is {}, past the limit of {} header lines", name, lines, most_lines);
        at = end + 1;
    }
    return at;
}

Count read_bsa_header(Source& source, Attributes& fields) {
    if (!has_bsa_signature(source.peek(0, signature_bytes))) {
        fail("{}: not a BSA file, or a damaged one: it does not start with numpar", source.name());
    }
    for (const Count wanted : {signature_bytes, most_header_bytes}) {
        if (const auto bytes = parse_bsa_header(source.peek(0, wanted), source.name(), fields)) return *bytes;
    }
    fail("{}: the header has fewer lines than numpar says; it is truncated or damaged", source.name());
}

/// Dates and times are "local" or "local UTC universal".
std::optional<Epoch> start_of(const Header& header) {
    // Cut-outs, which alone have this key, carry dummy dates.
    if (header.has("native_datetime")) return std::nullopt;
    const std::string date_text = header.text("date_begin");
    const std::string time_text = header.text("time_begin");
    const auto dates = split_words(date_text);
    const auto times = split_words(time_text);
    if (dates.empty() || times.empty()) return std::nullopt;
    const bool universal = dates.size() == 3 && times.size() == 3;
    std::vector<double> parts = to_numbers(dates[universal ? 2 : 0], ".");
    std::ranges::reverse(parts);
    for (const double part : to_numbers(times[universal ? 2 : 0], ":")) parts.push_back(part);
    if (parts.size() == 6 && !universal) parts[3] -= local_time_hours;
    return to_mjd(parts);
}

void describe_bands(const Header& header, const std::string& name, RecordingInfo& info) {
    std::vector<double> centres = to_numbers(header.text("fbands"));
    if (std::ssize(centres) != info.axes[channel_axis].length) {
        fail("{}: nbands is {}, but fbands lists {} numbers; the header is damaged", name, header.count("nbands"),
             centres.size());
    }
    if (centres.size() == 1) return set_channels(info, centres[0], header.number("wb_total"));
    set_channel_table(info, std::move(centres), frequency_rounding);
}

Opened open_bsa(Source source, const InputSettings& /*settings*/) {
    const std::string name = source.name();
    Attributes fields;
    const Count header_bytes = read_bsa_header(source, fields);
    const Header header(fields, name);
    RecordingInfo info{"Pushchino BSA", {SampleType::float32}};
    info.header = fields;
    const Count modules = std::ssize(split_words(header.text("modulus")));
    const Count beams = modules * std::min<Count>(header.count("rays", 8), Count{1} << 32);
    const Count bands = header.count("nbands");
    set_shape(info, name, 0, beams, 1, bands);
    set_sampling(info, header.number("tresolution").value_or(0) / 1000);
    describe_bands(header, name, info);
    info.observation.telescope = "Pushchino BSA";
    info.observation.source_name = header.text("source");
    info.observation.start = start_of(header);
    info.observation.polarisations = Polarisations::total_first;

    // Each beam's bands are followed by the whole band, which is left out.
    const Count stored_row = beams * (bands + 1);
    const FlatLayout layout{header_bytes, 1, stored_row, {stored_row, bands + 1, bands + 1, 1}};
    auto reader = std::make_unique<FlatReader>(std::move(source), std::move(info), layout);
    Count& rows = reader->description().axes[time_axis].length;
    if (const Count stated = header.count("npoints", rows); stated != rows && rows != unknown_length) {
        reader->description().warnings.push_back(
            fmt::format("npoints says {}, but the file holds {}; {} are read", stated, rows, std::min(stated, rows)));
        rows = std::min(stated, rows);
    }
    return reader;
}

}  // namespace

Format bsa_format() {
    return {"bsa", ".pnt .pnthr", has_bsa_signature, open_bsa};
}

}  // namespace skymill
