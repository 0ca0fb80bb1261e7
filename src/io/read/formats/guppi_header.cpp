#include "io/read/formats/guppi_header.h"

#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "io/read/cards.h"
#include "io/read/samples.h"

namespace skymill {
namespace {

/// The VLA's recorder copies real samples from VDIF packets as they are. That of Parkes also says PKTFMT VDIF, but
/// turns its 16-bit complex samples into the usual ones.
bool holds_vdif_samples(const Header& header) {
    return header.text("PKTFMT") == "VDIF" && header.number("NBITS").value_or(8) <= 8;
}

/// One channel that is sampled at twice its width.
bool is_sampled_as_real(const Header& header) {
    const double turns = header.number("TBIN").value_or(0) * std::abs(header.number("OBSBW").value_or(0)) * 1e6;
    return header.number("OBSNCHAN") == 1 && std::abs(turns - 0.5) < 1e-3;
}

SampleFormat real_guppi_samples(const Header& header, Count bits, const std::string& name) {
    if (bits != 8 || header.number("OBSNCHAN") != 1) {
        fail("{}: {} real samples, which are read only at 8 bits and in one channel", name,
             holds_vdif_samples(header) ? "PKTFMT VDIF means" : "TBIN and OBSBW mean");
    }
    if (!holds_vdif_samples(header)) return {SampleType::int8};
    // Offset binary, but the code 0 is what fills a lost packet.
    SampleFormat format{SampleType::uint8, false, centred_levels(8)};
    for (float& level : format.levels) level -= 0.5F;
    format.levels[0] = 0;
    return format;
}

/// The recorders of MeerKAT and the ATA count PKTIDX from SYNCTIME. They stamp STT_* from the first block that they
/// record, which may be later than PKTSTART.
std::optional<Epoch> start_from_sync(const Header& header, double packet_rows) {
    const double sync = header.number("SYNCTIME").value_or(0);
    const double rate = std::abs(header.number("CHAN_BW").value_or(0)) * 1e6;
    const double clocks = header.number("HCLOCKS").value_or(0);
    const double channels = header.number("FENCHAN").value_or(0);
    if (clocks > 0 && channels > 0) packet_rows = clocks / (2 * channels);
    if (sync <= 0 || rate == 0 || packet_rows <= 0) return std::nullopt;
    constexpr double mjd_of_1970 = 40587;
    const double seconds = header.number("PKTIDX").value_or(0) * packet_rows / rate;
    if (!std::isfinite(seconds)) return std::nullopt;
    return Epoch(mjd_of_1970).after(sync).after(seconds);
}

}  // namespace

bool has_half_floats(const Header& header) {
    return lower_case(header.text("DATATYPE")) == "float" && header.number("NBITS") == 16;
}

SampleFormat guppi_samples(const Header& header, const std::string& name) {
    const Count bits = header.count("NBITS", 8);
    const std::string type = lower_case(header.text("DATATYPE"));
    if (has_half_floats(header)) return {SampleType::uint16, true};
    if (type == "float" && (bits == 32 || bits == 64))
        return {bits == 32 ? SampleType::float32 : SampleType::float64, true};
    if (!type.empty() && !type.starts_with("int")) {
        fail("{}: DATATYPE {:.20} is not read at {} bits", name, header.text("DATATYPE"), bits);
    }
    if (holds_vdif_samples(header) || is_sampled_as_real(header)) return real_guppi_samples(header, bits, name);
    constexpr float outer = 3.335875F;
    if (bits == 2) return {SampleType::uint2, true, {outer, 1, -1, -outer}};
    if (bits == 4) return {SampleType::uint4, true, twos_complement_levels(4)};
    if (bits != 8 && bits != 16) {
        fail("{}: NBITS is {}, but GUPPI samples have 2, 4, 8 or 16 bits unless DATATYPE is FLOAT", name, bits);
    }
    return {bits == 8 ? SampleType::int8 : SampleType::int16, true};
}

double guppi_packet_bits(const Header& header) {
    // Each polarisation has VDIF packets of its own.
    const double streams = holds_vdif_samples(header) && header.number("NPOL") != 1 ? 2 : 1;
    return 8 * header.number("PKTSIZE").value_or(0) * streams;
}

std::optional<Epoch> guppi_start(const Header& header, double packet_rows) {
    const double packets = header.number("PKTIDX").value_or(0) - header.number("PKTSTART").value_or(0);
    std::optional<Epoch> stamped;
    if (packets == 0 || packet_rows > 0) {
        stamped = mjd_in_scan(header, packets * packet_rows * header.number("TBIN").value_or(0));
    }
    // Without HCLOCKS, a SYNCTIME may be left over from another recorder, and must agree with the stamp to within a
    // day.
    const auto synced = start_from_sync(header, packet_rows);
    return synced && (header.has("HCLOCKS") || !stamped || std::abs(synced->mjd() - stamped->mjd()) < 1) ? synced
                                                                                                         : stamped;
}

const char* changed_guppi_card(const Header& first, const Header& later) {
    for (const char* key : {"BLOCSIZE", "OBSNCHAN", "NPOL", "NBITS", "OVERLAP"}) {
        if (first.number(key) != later.number(key)) return key;
    }
    for (const char* key : {"NANTS", "TBIN", "OBSFREQ", "CHAN_BW"}) {
        if (first.has(key) && later.has(key) && first.number(key) != later.number(key)) return key;
    }
    for (const char* key : {"DATATYPE", "PKTFMT"}) {
        if (first.has(key) && later.has(key) && first.text(key) != later.text(key)) return key;
    }
    return nullptr;
}

}  // namespace skymill
