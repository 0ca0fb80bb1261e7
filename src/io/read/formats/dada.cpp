#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "io/read/formats/dada_storage.h"
#include "io/read/header.h"
#include "io/read/limits.h"

namespace skymill {
namespace {

constexpr Count usual_header_bytes = 4096;

Attributes parse_dada_header(std::string_view bytes) {
    Attributes fields;
    for (const std::string_view whole_line : split_words(bytes.substr(0, bytes.find('\0')), "\r\n")) {
        const std::string_view line = trimmed(whole_line.substr(0, whole_line.find('#')));
        const auto gap = line.find_first_of(" \t");
        if (gap != std::string_view::npos) fields.emplace(line.substr(0, gap), to_value(line.substr(gap)));
    }
    return fields;
}

/// There is no dependable magic. The padding tells a recording from a bare header kept as a text file.
bool has_dada_signature(std::string_view head) {
    const Attributes fields = parse_dada_header(head);
    const bool keys = fields.contains("HDR_SIZE") || (fields.contains("NBIT") && fields.contains("TSAMP"));
    return keys && (std::ssize(head) == signature_bytes || head.find('\0') != std::string_view::npos);
}

/// Returns the size of the header.
Count read_dada_header(Source& source, Attributes& fields) {
    const std::string& name = source.name();
    fields = parse_dada_header(source.peek(0, usual_header_bytes));
    const Count size = Header(fields, name).count("HDR_SIZE", usual_header_bytes);
    if (size > limits::header_bytes) {
        fail("{}: HDR_SIZE is {}, past the limit of {}", name, size, format_bytes(limits::header_bytes));
    }
    const std::string_view bytes = source.peek(0, size);
    if (!fields.empty() && std::ssize(bytes) < size) {
        fail("{}: it ends at byte {}, inside its header of {} bytes; it is truncated", name, bytes.size(), size);
    }
    fields = parse_dada_header(bytes);
    if (!fields.contains("NBIT")) fail("{}: not a PSRDADA file, or a damaged one: its header has no NBIT", name);
    return size;
}

Polarisations dada_polarisations(const Header& header, const RecordingInfo& info, const std::string& name) {
    const std::string state = lower_case(header.text("STATE"));
    const Count pols = info.axes[pol_axis].length;
    const bool total_first = state == "intensity" || state == "stokes" || state == "pp_state" || state == "qq_state";
    if (total_first || state == "ppqq" || state == "coherence") {
        if (info.samples.complex)
            fail("{}: STATE is {}, and detected products are read only with NDIM 1", name, header.text("STATE"));
        return total_first ? Polarisations::total_first : Polarisations::two_hands;
    }
    if (info.samples.complex || state == "nyquist") return Polarisations::voltages;
    return info.axes[channel_axis].length == 1 && pols <= 2 ? Polarisations::voltages : polarisations_counted(pols);
}

void describe_time(const Header& header, const InputSettings& settings, RecordingInfo& info) {
    const double step = settings.tsamp.value_or(header.number("TSAMP").value_or(0) * 1e-6);
    set_sampling(info, step);
    const auto row_bytes = static_cast<double>(info.samples.bytes(info.row_size()));
    const double stated_rate = header.number("BYTES_PER_SECOND").value_or(0);
    if (step > 0 && stated_rate > 0 && std::abs(stated_rate * step / row_bytes - 1) > 0.01) {
        info.warnings.push_back(
            fmt::format("BYTES_PER_SECOND says {:.0f}, but TSAMP and the shape make {:.0f}; they are used", stated_rate,
                        row_bytes / step));
    }
    auto start = to_mjd(to_numbers(header.text("UTC_START"), "-:T"));
    double delay = header.number(header.has("OBS_OFFSET") ? "OBS_OFFSET" : "OFFSET").value_or(0) / row_bytes * step;
    if (start) {
        delay += header.number("PICOSECONDS").value_or(0) * 1e-12;
    } else {
        start = Epoch::from_mjd(header.number("MJD_START"));
    }
    if (start) info.observation.start = start->after(delay);
}

Opened open_dada(Source source, const InputSettings& settings) {
    const std::string name = source.name();
    RecordingInfo info{"PSRDADA"};
    const Count header_bytes = read_dada_header(source, info.header);
    const Header header(info.header, name);
    info.samples = dada_samples(header, name);
    const Count channels = header.count("NCHAN", 1);
    set_shape(info, name, 0, dada_beams(header, settings, name), header.count("NPOL", 1), channels);
    set_channels_about(info, header.number("FREQ"), header.number("BW").value_or(0) / static_cast<double>(channels));
    describe_time(header, settings, info);
    Observation& observation = info.observation;
    observation.source_name = header.text("SOURCE");
    observation.telescope = header.text("TELESCOPE");
    observation.right_ascension_hours = from_sexagesimal(header.text("RA"));
    observation.declination_degrees = from_sexagesimal(header.text("DEC"));
    observation.polarisations = dada_polarisations(header, info, name);
    return open_dada_samples(std::move(source), header_bytes, std::move(info), settings);
}

}  // namespace

Format dada_format() {
    return {"dada", ".dada", has_dada_signature, open_dada};
}

}  // namespace skymill
