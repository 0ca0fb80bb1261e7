#include <cmath>

#include "core/error.h"
#include "io/read/cards.h"
#include "io/read/format.h"
#include "io/read/samples.h"
#include "io/read/spans.h"
#include "io/read/strided.h"

namespace skymill {
namespace {

constexpr Count usual_cards = 128;
constexpr Count most_cards = 4096;
constexpr Count direct_io_bytes = 512;

/// The keys that mark a GUPPI header may come after the first `signature_bytes`, but a few of these never do.
bool has_signature(std::string_view head) {
    if (std::ssize(head) < card_bytes || head[8] != '=' || head.starts_with("SIMPLE")) return false;
    Attributes fields;
    parse_cards(head, fields);
    const auto keys = split_words("BLOCSIZE OBSNCHAN PKTIDX PKTFMT DIRECTIO DAQSTATE DAQPULSE");
    return std::ranges::any_of(keys, [&](std::string_view key) { return fields.contains(std::string(key)); });
}

SampleFormat sample_format(Count bits, const std::string& name) {
    constexpr float outer = 3.335875F;
    if (bits == 2) return {SampleType::uint2, true, {outer, 1, -1, -outer}};
    if (bits == 4) return {SampleType::uint4, true, twos_complement_levels(4)};
    if (bits != 8 && bits != 16) fail("{}: NBITS is {}, but GUPPI samples have 2, 4, 8 or 16 bits", name, bits);
    return {bits == 8 ? SampleType::int8 : SampleType::int16, true};
}

class GuppiReader : public FormatReader {
public:
    explicit GuppiReader(Source source) : source_(std::move(source)), name_(source_.file().name()) {
        info_.format = "GUPPI RAW";
        if (!read_cards(0, info_.header)) {
            fail(
                "{}: not GUPPI RAW, or truncated: its first header has no END card; for headerless samples, give "
                "input.format=raw",
                name_);
        }
        const Header header(info_.header, name_);
        describe(header);
        find_blocks();
        place_blocks(header);
    }

    Delivery read(const Box& box, std::span<std::byte> into) override {
        const auto read_block = [&](std::size_t index, const Box& part) {
            const Box stored{{blocks_[index].first_row}, {}, {}, {}};
            Transfer transfer =
                plan_transfer(info_.samples.bits(), part, stored, strides_, box, dense_strides(box_shape(box)));
            if (const Count bits = sample_bits(info_.samples.type); bits < 8) transfer.high_first_bits = bits;
            transfer.read(source_.file(), blocks_[index].offset, into.data());
        };
        return {box[time_axis].count, visit_spans(spans_, box, read_block)};
    }

private:
    struct Block {
        Count offset = 0;
        double packet = 0;
        Count first_row = 0;
    };

    /// Returns the header's size with any padding, or nothing if no whole header starts there.
    std::optional<Count> read_cards(Count offset, Attributes& fields) {
        for (const Count cards : {usual_cards, most_cards}) {
            if (const auto size = parse_cards(source_.peek(offset, cards * card_bytes), fields)) {
                return Header(fields, name_).number("DIRECTIO").value_or(0) != 0 ? round_up(*size, direct_io_bytes)
                                                                                 : *size;
            }
        }
        return std::nullopt;
    }

    void describe(const Header& header) {
        info_.samples = sample_format(header.count("NBITS", 8), name_);
        const Count antennas = std::max<Count>(header.count("NANTS", 1), 1);
        const Count channels = header.count("OBSNCHAN") / antennas;
        // NPOL 4 counts the real and imaginary parts of two polarisations.
        const Count pols = header.count("NPOL", 2) == 1 ? 1 : 2;
        set_shape(info_, name_, 0, antennas, pols, channels);
        block_bytes_ = header.count("BLOCSIZE");
        row_bits_ = info_.row_size() * info_.samples.bits();
        block_rows_ = block_bytes_ * 8 / row_bits_;
        hop_ = block_rows_ - header.count("OVERLAP", 0);
        if (hop_ <= 0 || block_rows_ * row_bits_ != block_bytes_ * 8 ||
            channels * antennas != header.count("OBSNCHAN")) {
            fail(
                "{}: BLOCSIZE {} does not fit OBSNCHAN, NANTS, NPOL, NBITS and OVERLAP; the header contradicts the "
                "data",
                name_, block_bytes_);
        }
        const Count series = block_rows_ * pols;
        strides_ = header.text("PKTFMT") == "SIMPLE" ? std::vector<Count>{info_.row_size(), channels * pols, 1, pols}
                                                     : std::vector<Count>{pols, channels * series, 1, series};
        set_sampling(info_, header.number("TBIN"));
        const double width = header.number("OBSBW").value_or(0) / static_cast<double>(channels);
        set_channels_about(info_, header.number("OBSFREQ"), header.number("CHAN_BW").value_or(width));
        Observation& observation = info_.observation;
        observation.source_name = header.text("SRC_NAME");
        observation.telescope = header.text("TELESCOP");
        observation.right_ascension_hours = from_sexagesimal(header.text("RA_STR"));
        observation.declination_degrees = from_sexagesimal(header.text("DEC_STR"));
        observation.polarisations = Polarisations::voltages;
    }

    void find_blocks() {
        const Header first(info_.header, name_);
        double dropped = 0;
        for (Count offset = 0; offset < source_.size();) {
            Attributes fields;
            const auto size = read_cards(offset, fields);
            if (!size && source_.size() - offset > block_bytes_) {
                fail("{}: byte {}: block {} has no header; the file is damaged, or BLOCSIZE or DIRECTIO is wrong",
                     name_, offset, blocks_.size());
            }
            if (!size || offset + *size + block_bytes_ > source_.size()) {
                info_.warnings.push_back(fmt::format("the file ends inside block {}; its {} bytes are left out",
                                                     blocks_.size(), source_.size() - offset));
                break;
            }
            const Header header(fields, name_);
            for (const char* key : {"BLOCSIZE", "OBSNCHAN", "NPOL", "NBITS", "OVERLAP"}) {
                if (header.number(key) == first.number(key)) continue;
                fail("{}: byte {}: {} changes at block {}; the file is damaged, or is two recordings", name_, offset,
                     key, blocks_.size());
            }
            dropped += header.number("NDROP").value_or(0);
            blocks_.push_back({offset + *size, header.number("PKTIDX").value_or(0)});
            offset += *size + block_bytes_;
        }
        if (dropped > 0) {
            info_.warnings.push_back(fmt::format(
                "the recorder dropped {:.0f} packets, and does not say where; they read as it filled them", dropped));
        }
    }

    /// How far PKTIDX moves from one block to the next; 0 if it does not tell time.
    double packets_per_block(const Header& header) const {
        const double packet_bits = 8 * header.number("PKTSIZE").value_or(0);
        const double stated = header.number("PIPERBLK")
                                  .value_or(packet_bits > 0 ? static_cast<double>(hop_ * row_bits_) / packet_bits : 0);
        std::vector<double> moves;
        for (std::size_t index = 1; index < blocks_.size(); ++index)
            moves.push_back(blocks_[index].packet - blocks_[index - 1].packet);
        // The smallest move is one block: PKTSIZE alone misleads where a packet also has a header.
        const double step = moves.size() > 1 || (stated <= 0 && !moves.empty()) ? std::ranges::min(moves) : stated;
        const auto whole = [&](double move) { return move > 0 && std::fmod(move, step) == 0; };
        return step > 0 && std::ranges::all_of(moves, whole) ? step : 0;
    }

    void place_blocks(const Header& header) {
        const double step = packets_per_block(header);
        const double first_packet = header.number("PKTIDX").value_or(0);
        if (step == 0 && !blocks_.empty() && blocks_.back().packet != first_packet) {
            info_.warnings.emplace_back("PKTIDX does not move by whole blocks; the blocks are taken to have no gaps");
        }
        Count end = 0;
        for (Count index = 0; index < std::ssize(blocks_); ++index) {
            Block& block = blocks_[index];
            const double slot = step > 0 ? (block.packet - first_packet) / step : static_cast<double>(index);
            check_gaps(name_, slot * static_cast<double>(hop_), std::ssize(blocks_) * hop_);
            block.first_row = std::llround(slot) * hop_;
            spans_.push_back(between(std::max(end, block.first_row), block.first_row + block_rows_));
            end = spans_.back().end();
        }
        info_.axes[time_axis].length = end;

        const double packets = first_packet - header.number("PKTSTART").value_or(0);
        const double block_seconds = static_cast<double>(hop_) * header.number("TBIN").value_or(0);
        if (packets == 0 || step > 0)
            info_.observation.start_mjd = mjd_in_scan(header, packets == 0 ? 0 : packets / step * block_seconds);
    }

    Source source_;
    std::string name_;
    Count block_bytes_ = 0;
    Count row_bits_ = 0;
    Count block_rows_ = 0;
    /// Rows from the start of one block to the start of the next.
    Count hop_ = 0;
    std::vector<Count> strides_;
    std::vector<Block> blocks_;
    std::vector<Range> spans_;
};

Opened open_guppi(Source source, const InputSettings& /*settings*/) {
    return std::make_unique<GuppiReader>(std::move(source));
}

}  // namespace

Format guppi_format() {
    return {"guppi", ".raw", has_signature, open_guppi};
}

}  // namespace skymill
