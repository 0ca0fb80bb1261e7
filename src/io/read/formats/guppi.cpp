#include <cmath>
#include <deque>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "io/read/cards.h"
#include "io/read/format.h"
#include "io/read/formats/guppi_header.h"
#include "io/read/limits.h"
#include "io/read/recoded.h"
#include "io/read/samples.h"
#include "io/read/spans.h"
#include "io/read/strided.h"

namespace skymill {
namespace {

constexpr Count usual_cards = 128;
constexpr Count most_cards = 4096;
constexpr Count direct_io_bytes = 512;
constexpr Count slice_rows = 2048;
/// Of a pipe, these first blocks tell how PKTIDX moves.
constexpr Count surveyed_blocks = 3;

/// The keys that mark a GUPPI header may come after the first `signature_bytes`, but a few of these never do.
bool has_guppi_signature(std::string_view head) {
    if (std::ssize(head) < card_bytes || head[8] != '=' || head.starts_with("SIMPLE")) return false;
    Attributes fields;
    parse_cards(head, fields);
    const auto keys = split_words("BLOCSIZE OBSNCHAN PKTIDX PKTFMT DIRECTIO DAQSTATE DAQPULSE");
    return std::ranges::any_of(keys, [&](std::string_view key) { return fields.contains(std::string(key)); });
}

class GuppiReader : public FormatReader {
public:
    explicit GuppiReader(Source source) : source_(std::move(source)), name_(source_.name()) {
        info_.format = "GUPPI RAW";
        if (!read_cards(0, info_.header)) {
            fail(
                "{}: not GUPPI RAW, or truncated: its first header has no END card; for headerless samples, give "
                "input.format=raw",
                name_);
        }
        const Header header(info_.header, name_);
        describe(header);
        const Count wanted = source_.is_pipe() ? surveyed_blocks : unknown_length;
        try {
            while (!ended_ && found_ < wanted) find_block(info_.warnings);
        } catch (const Error& error) {
            if (!source_.is_pipe() || found_ == 0) throw;
            end_pipe(error, info_.warnings);
        }
        place_blocks(header);
    }

    Delivery read(const Box& box, std::span<std::byte> into) override {
        Delivery delivery{box[time_axis].count};
        Box present = box;
        if (source_.is_pipe()) present[time_axis].count = delivery.rows = receive(box[time_axis], delivery.warnings);
        const auto read_block = [&](std::size_t index, const Box& part) {
            const Box stored{{blocks_[index].first_row}, {}, {}, {}};
            // Each channel is stored apart, so a slice of rows is filled at a time, while it is in the cache.
            Box slice = part;
            for (Count row = part[time_axis].first; row < part[time_axis].end(); row += slice_rows) {
                slice[time_axis] = overlap({row, slice_rows}, part[time_axis]);
                Transfer transfer =
                    plan_transfer(info_.samples.bits(), slice, stored, strides_, box, dense_strides(box_shape(box)));
                if (const Count bits = sample_bits(info_.samples.type); bits < 8) transfer.high_first_bits = bits;
                transfer.read(source_, blocks_[index].offset, into.data());
            }
        };
        delivery.missing = visit_spans(spans_, present, read_block);
        return delivery;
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
        info_.samples = guppi_samples(header, name_);
        const Count antennas = std::max<Count>(header.count("NANTS", 1), 1);
        const Count channels = header.count("OBSNCHAN") / antennas;
        // NPOL 4 counts the real and imaginary parts of two polarisations.
        const Count pols = header.count("NPOL", 2) == 1 ? 1 : 2;
        set_shape(info_, name_, 0, antennas, pols, channels);
        block_bytes_ = header.count("BLOCSIZE");
        if (source_.is_pipe() && block_bytes_ > limits::chunk_bytes) {
            fail("{}: BLOCSIZE is {}, past the limit of {} for a pipe", name_, block_bytes_,
                 format_bytes(limits::chunk_bytes));
        }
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

    bool is_cut_header(Count offset, Count left) {
        const auto is_text = [](char letter) { return letter >= ' ' && letter <= '~'; };
        return left < most_cards * card_bytes && std::ranges::all_of(source_.peek(offset, left), is_text);
    }

    /// Whether any block starts from `offset` on. If none does, what lies there is junk, such as unused space.
    bool has_later_header(Count offset) {
        constexpr Count piece_bytes = 1 << 20;
        for (; offset < source_.size(); offset += piece_bytes) {
            if (source_.peek(offset, piece_bytes + card_bytes).find("BLOCSIZE=") != std::string_view::npos) return true;
        }
        return false;
    }

    /// Adds the next block to `blocks_`, or finds that there is none.
    void find_block(std::vector<std::string>& warnings) {
        const Count offset = next_offset_;
        Attributes fields;
        const auto size = read_cards(offset, fields);
        const Count wanted = size.value_or(most_cards * card_bytes) + block_bytes_;
        const Count left = source_.available(offset, wanted);
        if (!size && left > block_bytes_ && !is_cut_header(offset, left)) {
            if (!source_.is_pipe() && !has_later_header(offset)) {
                ended_ = true;
                warnings.push_back(fmt::format("the {} bytes after the last block have no header, and are left out",
                                               source_.size() - offset));
                return;
            }
            fail("{}: byte {}: block {} has no header; the file is damaged, or BLOCSIZE or DIRECTIO is wrong", name_,
                 offset, found_);
        }
        if (left < wanted) {
            ended_ = true;
            if (left == 0 || source_.was_stopped()) return;
            warnings.push_back(
                fmt::format("it ends inside block {}; that block's {} bytes are left out", found_, left));
            return;
        }
        const Header header(fields, name_);
        if (const char* key = changed_guppi_card(Header(info_.header, name_), header)) {
            fail("{}: byte {}: {} changes at block {}; the file is damaged, or is two recordings", name_, offset, key,
                 found_);
        }
        if (header.number("NDROP") > 0 && !std::exchange(dropped_packets_, true)) {
            warnings.push_back(fmt::format(
                "the recorder dropped packets, first in block {}, and does not say which; they read as it filled them",
                found_));
        }
        blocks_.push_back({offset + *size, header.number("PKTIDX").value_or(0)});
        next_offset_ += wanted;
        ++found_;
    }

    /// How far PKTIDX moves from one block to the next; 0 if it does not tell time.
    double packets_per_block(const Header& header) const {
        const double packet_bits = guppi_packet_bits(header);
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

    /// Gives `block`, the first that has no place in time yet, its rows.
    void place(Block& block) {
        auto slot = static_cast<double>(last_slot_ + 1);
        if (packet_step_ > 0) {
            slot = (block.packet - Header(info_.header, name_).number("PKTIDX").value_or(0)) / packet_step_;
        }
        check_gaps(name_, slot * static_cast<double>(hop_), found_ * hop_);
        if (slot <= static_cast<double>(last_slot_) || std::abs(slot - std::round(slot)) > 0.01) {
            fail("{}: byte {}: PKTIDX goes back, or moves by part of a block; it is damaged, or is two recordings",
                 name_, block.offset);
        }
        last_slot_ = std::llround(slot);
        block.first_row = last_slot_ * hop_;
        spans_.push_back(between(std::max(placed_rows_, block.first_row), block.first_row + block_rows_));
        placed_rows_ = spans_.back().end();
    }

    /// Makes a pipe hold the blocks of `rows` and none before them, and returns how many of the rows exist.
    Count receive(Range rows, std::vector<std::string>& warnings) {
        if (rows.first < next_row_) source_.refuse_second_reading();
        next_row_ = rows.end();
        for (;;) {
            while (!blocks_.empty() && spans_.front().end() <= rows.first) {
                source_.forget_before(blocks_.front().offset + block_bytes_);
                blocks_.pop_front();
                spans_.erase(spans_.begin());
            }
            if (ended_ || placed_rows_ >= rows.end()) return overlap(rows, {0, placed_rows_}).count;
            receive_block(warnings);
        }
    }

    void receive_block(std::vector<std::string>& warnings) {
        try {
            find_block(warnings);
            if (!ended_) place(blocks_.back());
        } catch (const Error& error) {
            blocks_.resize(spans_.size());
            end_pipe(error, warnings);
        }
    }

    /// Damage ends a pipe and does not fail it, since what came before cannot be had again.
    void end_pipe(const Error& error, std::vector<std::string>& warnings) {
        ended_ = true;
        std::string_view cause = error.what();
        if (cause.starts_with(name_ + ": ")) cause.remove_prefix(name_.size() + 2);
        warnings.push_back(fmt::format("{}. The stream is taken to end there", cause));
    }

    void place_blocks(const Header& header) {
        const double step = packet_step_ = packets_per_block(header);
        const double first_packet = header.number("PKTIDX").value_or(0);
        if (step == 0 && !blocks_.empty() && blocks_.back().packet != first_packet) {
            info_.warnings.emplace_back("PKTIDX does not move by whole blocks; the blocks are taken to have no gaps");
        }
        for (Block& block : blocks_) place(block);
        info_.axes[time_axis].length = source_.is_pipe() ? unknown_length : placed_rows_;

        info_.observation.start = guppi_start(header, step > 0 ? static_cast<double>(hop_) / step : 0);
    }

    Source source_;
    std::string name_;
    Count block_bytes_ = 0;
    Count row_bits_ = 0;
    Count block_rows_ = 0;
    /// Rows from the start of one block to the start of the next.
    Count hop_ = 0;
    std::vector<Count> strides_;
    double packet_step_ = 0;

    /// Of a pipe, only those that may still be read.
    std::deque<Block> blocks_;
    std::vector<Range> spans_;
    Count found_ = 0;
    Count next_offset_ = 0;
    bool ended_ = false;
    bool dropped_packets_ = false;
    Count last_slot_ = -1;
    Count placed_rows_ = 0;
    Count next_row_ = 0;
};

Opened open_guppi(Source source, const InputSettings& /*settings*/) {
    const std::string name = source.name();
    Opened reader = std::make_unique<GuppiReader>(std::move(source));
    if (!has_half_floats(Header(reader->info().header, name))) return reader;
    return recoded(std::move(reader), {SampleType::float32, true},
                   [](const Box&, std::span<const std::byte> halves, std::span<std::byte> into) {
                       widen_halves(halves, into.data());
                   });
}

}  // namespace

Format guppi_format() {
    return {"guppi", ".raw", has_guppi_signature, open_guppi};
}

}  // namespace skymill
