#include "io/read/flat_reader.h"

#include "core/error.h"
#include "io/read/strided.h"

namespace skymill {
namespace {

constexpr Count pipe_piece_bits = Count{8} << 20;

/// Moves the rows `rows` of `box`, which lie in one record or start at one and fill records whole.
Transfer plan_rows(const FlatLayout& layout, Count bits, const Box& box, Range rows) {
    Box part = box;
    part[time_axis] = {rows.first, std::min(rows.count, layout.record_rows)};
    const Count record = rows.first / layout.record_rows;
    const Box stored{{record * layout.record_rows}, {}, {}, {}};
    const std::vector<Count> to = dense_strides(box_shape(box));
    Transfer transfer = plan_transfer(bits, part, stored, layout.strides, box, to);
    transfer.from += record * layout.record_size;
    transfer.steps.push_back(
        {ceil_div(rows.count, layout.record_rows), layout.record_size, layout.record_rows * to[time_axis]});
    return transfer;
}

/// The same as transfers that put swapped rows back: one for the even rows, and one for the odd.
std::vector<Transfer> plan_transfers(const FlatLayout& layout, Count bits, const Box& box, Range rows) {
    const Transfer all = plan_rows(layout, bits, box, rows);
    if (!layout.swapped_pairs) return {all};
    std::vector<Transfer> halves(2, all);
    const Transfer::Step time = all.steps[time_axis];
    for (const Count skipped : {0, 1}) {
        Transfer& half = halves[skipped];
        half.from += (((rows.first + skipped) ^ 1) - rows.first) * time.from;
        half.to += skipped * time.to;
        half.steps[time_axis] = {ceil_div(time.count - skipped, 2), 2 * time.from, 2 * time.to};
    }
    return halves;
}

/// The first of `rows` that one transfer can move, in at most `most` records.
Range leading_rows(Range rows, Count record_rows, Count most) {
    const Count within = rows.first % record_rows;
    if (within > 0 || rows.count < record_rows) return {rows.first, std::min(rows.count, record_rows - within)};
    return {rows.first, std::min(rows.count / record_rows, most) * record_rows};
}

std::string cut_short(std::string_view what, Count spare_bits, Count record_bits) {
    return fmt::format("the {} ends in mid-sample, {} bytes into a record of {}; that part is left out", what,
                       spare_bits / 8, ceil_div(record_bits, 8));
}

}  // namespace

FlatReader::FlatReader(Source source, RecordingInfo info, FlatLayout layout)
    : source_(std::move(source)), layout_(std::move(layout)) {
    info_ = std::move(info);
    std::vector<Axis>& axes = info_.axes;
    if (layout_.strides.empty()) {
        layout_.strides = dense_strides({1, axes[beam_axis].length, axes[pol_axis].length, axes[channel_axis].length});
    }
    if (layout_.record_size == 0) layout_.record_size = layout_.record_rows * info_.row_size();
    info_.chunk_rows = layout_.record_rows;
    axes[time_axis].length = unknown_length;
    if (source_.is_pipe()) return;

    if (layout_.offset > source_.size()) {
        fail("{}: the file ends at byte {}, inside its header of {} bytes; it is truncated", source_.name(),
             source_.size(), layout_.offset);
    }
    const Count stored_bits = (source_.size() - layout_.offset) * 8;
    const Count record_bits = layout_.record_size * info_.samples.bits();
    axes[time_axis].length = stored_bits / record_bits * layout_.record_rows;
    if (stored_bits % record_bits >= 8) {
        info_.warnings.push_back(cut_short("file", stored_bits % record_bits, record_bits));
    }
}

Reader::Delivery FlatReader::read(const Box& box, std::span<std::byte> into) {
    if (source_.is_pipe()) return read_pipe(box, into);
    for (Range rest = box[time_axis]; !rest.empty();) {
        const Range rows = leading_rows(rest, layout_.record_rows, unknown_length);
        for (const Transfer& transfer : plan_transfers(layout_, info_.samples.bits(), box, rows)) {
            transfer.read(source_.file(), layout_.offset, into.data());
        }
        rest = between(rows.end(), rest.end());
    }
    return {box[time_axis].count};
}

Reader::Delivery FlatReader::read_pipe(const Box& box, std::span<std::byte> into) {
    const Count bits = info_.samples.bits();
    const Count record_bits = layout_.record_size * bits;
    const Count record_rows = layout_.record_rows;
    const bool direct = record_rows == 1 && record_bits % 8 == 0 &&
                        box_size(box) == box[time_axis].count * layout_.record_size &&
                        plan_rows(layout_, bits, box, box[time_axis]).is_one_run();
    const Count most = direct ? unknown_length : ceil_div(pipe_piece_bits, record_bits);

    Delivery delivery;
    for (Range rest = box[time_axis]; !rest.empty();) {
        const Range rows = leading_rows(rest, record_rows, most);
        const Count start = rows.first / record_rows * record_bits;
        const Count offset = layout_.offset + start / 8;
        const Count wanted = ceil_div(start % 8 + ceil_div(rows.count, record_rows) * record_bits, 8);
        source_.forget_before(offset);
        const std::string_view held = direct ? "" : source_.peek(offset, wanted);
        const Count got = direct ? source_.take(offset, into.first(wanted)) : std::ssize(held);
        const Count got_bits = std::max<Count>(got * 8 - start % 8, 0);
        const Count whole = std::min(rows.count, got_bits / record_bits * record_rows);
        if (!direct && whole > 0) {
            for (Transfer& transfer : plan_transfers(layout_, bits, box, {rows.first, whole})) {
                transfer.from -= start / 8 * 8 / bits;
                transfer.copy(reinterpret_cast<const std::byte*>(held.data()), into.data());
            }
        }
        delivery.rows += whole;
        if (whole < rows.count) {
            if (got_bits % record_bits >= 8 && !source_.was_stopped()) {
                delivery.warnings.push_back(cut_short("stream", got_bits % record_bits, record_bits));
            }
            break;
        }
        rest = between(rows.end(), rest.end());
    }
    return delivery;
}

}  // namespace skymill
