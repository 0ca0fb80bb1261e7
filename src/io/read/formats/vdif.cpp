#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "io/read/formats/vdif_layout.h"
#include "io/read/scratch.h"
#include "io/read/spans.h"
#include "io/read/strided.h"

namespace skymill {
namespace {

/// How far from its place in the recording a frame is still found, in frames of its own thread.
constexpr Count greatest_disorder = 256;
constexpr Count batch_bytes = 1 << 20;
constexpr Count most_surveyed_bytes = 64 << 20;

VdifFrame frame_in(std::span<const std::byte> stored) {
    VdifFrame frame;
    std::memcpy(frame.words.data(), stored.data(), sizeof frame.words);
    return frame;
}

/// Fills one box from frames that come in any order.
class Gathering {
public:
    Gathering(const VdifLayout& layout, const RecordingInfo& info, const Box& box, std::byte* into)
        : layout_(layout),
          info_(info),
          box_(box),
          strides_(dense_strides(box_shape(box))),
          into_(into),
          slots_(
              between(box[time_axis].first / layout.frame_rows(), ceil_div(box[time_axis].end(), layout.frame_rows()))),
          found_(slots_.count * layout.threads()),
          lacking_(std::ssize(found_)) {}

    Range slots() const { return slots_; }
    /// Frames.
    Count lacking() const { return lacking_; }

    void place(std::span<const std::byte> stored) {
        const VdifFrame frame = frame_in(stored);
        if (!layout_.is_valid(frame)) return;
        if (!layout_.is_placed(frame)) {
            warnings_ = {
                fmt::format("thread {} is absent from the start of the recording, and is left out", frame.thread())};
            return;
        }
        layout_.check_number(frame);
        const Count slot = layout_.slot_of(frame);
        const Count thread = layout_.thread_of(frame);
        if (slot < slots_.first || slot >= slots_.end() || found_[entry(slot, thread)]) return;
        found_[entry(slot, thread)] = true;
        --lacking_;
        plan_transfer(info_.samples.bits(), part_of(slot, thread), {{slot * layout_.frame_rows()}, {}, {}, {}},
                      {frame.channels(), 0, 0, 1}, box_, strides_)
            .copy(stored.data() + frame.header_bytes(), into_);
        if (layout_.extended_version() == 4) note_invalid_channels(stored, part_of(slot, thread));
    }

    /// For a recording that has `slots` or more.
    Reader::Delivery delivery(Count slots) const {
        Reader::Delivery delivery{overlap(box_[time_axis], {0, slots * layout_.frame_rows()}).count, invalid_,
                                  warnings_};
        for (Count thread = 0; thread < layout_.threads() && lacking_ > 0; ++thread) {
            bool extending = false;
            for (Count slot = slots_.first; slot < std::min(slots, slots_.end()); ++slot) {
                const Box part = part_of(slot, thread);
                const bool lost = !found_[entry(slot, thread)] && box_size(part) > 0;
                if (lost && extending) delivery.missing.back()[time_axis].count += part[time_axis].count;
                if (lost && !extending) delivery.missing.push_back(part);
                extending = lost;
            }
        }
        return delivery;
    }

private:
    /// Extended version 4 is for threads merged into one frame, and has a bit for each that says whether it is valid.
    void note_invalid_channels(std::span<const std::byte> stored, const Box& part) {
        constexpr Count most_bits = 64;
        const Count bits = std::min(static_cast<Count>(stored[18]), most_bits);
        std::uint64_t valid = 0;
        std::memcpy(&valid, &stored[24], sizeof valid);
        for (Count bit = 0; bit < bits; ++bit) {
            if ((valid >> bit & 1) != 0) continue;
            const Count channels = info_.axes[channel_axis].length / bits;
            Box lost = part;
            lost[channel_axis] = overlap(part[channel_axis], {bit * channels, channels});
            if (box_size(lost) > 0) invalid_.push_back(std::move(lost));
        }
    }

    Count entry(Count slot, Count thread) const { return (slot - slots_.first) * layout_.threads() + thread; }

    /// What one frame holds of the box.
    Box part_of(Count slot, Count thread) const {
        const Count pols = info_.axes[pol_axis].length;
        return {overlap(box_[time_axis], {slot * layout_.frame_rows(), layout_.frame_rows()}),
                overlap(box_[beam_axis], {thread / pols, 1}), overlap(box_[pol_axis], {thread % pols, 1}),
                box_[channel_axis]};
    }

    const VdifLayout& layout_;
    const RecordingInfo& info_;
    const Box& box_;
    std::vector<Count> strides_;
    std::byte* into_;
    Range slots_;
    std::vector<bool> found_;
    Count lacking_;
    std::vector<Box> invalid_;
    std::vector<std::string> warnings_;
};

class VdifFile : public FormatReader {
public:
    VdifFile(Source source, const InputSettings& settings)
        : source_(std::move(source)), layout_(source_, source_.size(), settings, info_) {}

    Delivery read(const Box& box, std::span<std::byte> into) override {
        Gathering gathering(layout_, info_, box, into.data());
        const Range slots = gathering.slots();
        const Range likely{first_frame_of(slots.first), slots.count * layout_.threads()};
        gather(likely, gathering);
        if (gathering.lacking() > 0) {
            // Frames that are repeated, or of a thread that is left out, put the rest further on.
            const Count end = std::max(likely.end(), first_frame_of(slots.end()));
            const Count slack = greatest_disorder * layout_.threads();
            gather(between(likely.end(), end + slack), gathering);
            gather({likely.first - slack, slack}, gathering);
        }
        return gathering.delivery(slots.end());
    }

private:
    Count first_frame_of(Count slot) const {
        return layout_.first_frame_from([&](const VdifFrame& frame) { return layout_.slot_of(frame) >= slot; });
    }

    void gather(Range wanted, Gathering& gathering) const {
        const Range frames = overlap(wanted, {0, layout_.frames()});
        const Count bytes = layout_.first().bytes();
        const Count batch = ceil_div(batch_bytes, bytes);
        for (Count first = frames.first; first < frames.end() && gathering.lacking() > 0; first += batch) {
            const Count count = std::min(batch, frames.end() - first);
            const Scratch stored(count * bytes);
            source_.read_at(first * bytes, stored.bytes());
            for (Count index = 0; index < count; ++index) gathering.place(stored.bytes().subspan(index * bytes));
        }
    }

    Source source_;
    VdifLayout layout_;
};

/// Waits for the first frames of a pipe, and returns their bytes.
Count receive_opening(Source& source) {
    const std::string_view start = source.peek(0, sizeof(VdifFrame));
    if (start.size() < sizeof(VdifFrame)) return 0;
    const Count bytes = frame_in(std::as_bytes(std::span(start))).bytes();
    return source.available(0, std::max(bytes, std::min(bytes * VdifLayout::surveyed_frames, most_surveyed_bytes)));
}

class VdifPipe : public FormatReader {
public:
    VdifPipe(Source source, const InputSettings& settings)
        : source_(std::move(source)), layout_(source_, receive_opening(source_), settings, info_) {
        const Count bytes = layout_.first().bytes();
        if (info_.axes[time_axis].unit.empty() && source_.available(layout_.frames() * bytes, bytes) == bytes) {
            fail("{}: its VDIF headers give no sample rate, which a pipe needs; give input.sample_rate",
                 source_.name());
        }
        info_.axes[time_axis].length = unknown_length;
    }

    Delivery read(const Box& box, std::span<std::byte> into) override {
        if (box[time_axis].first < next_row_) source_.refuse_second_reading();
        next_row_ = box[time_axis].end();
        Gathering gathering(layout_, info_, box, into.data());
        Count early = 0;
        const auto place = [&](std::span<const std::byte> stored) {
            gathering.place(stored);
            const Count slot = layout_.slot_of(frame_in(stored));
            if (slot >= gathering.slots().end()) ++early;
            if (slot >= next_row_ / layout_.frame_rows()) kept_.emplace_back(stored.begin(), stored.end());
        };
        for (const std::vector<std::byte>& stored : std::exchange(kept_, {})) place(stored);

        const Count bytes = layout_.first().bytes();
        Count spare = 0;
        std::string damage;
        while (gathering.lacking() > 0 && early < greatest_disorder * layout_.threads() && !ended_ && !is_lost()) {
            const Count wanted = std::min(gathering.lacking(), ceil_div(batch_bytes, bytes)) * bytes;
            source_.forget_before(received_ * bytes);
            auto rest = std::as_bytes(std::span(source_.peek(received_ * bytes, wanted)));
            ended_ = std::ssize(rest) < wanted;
            for (; std::ssize(rest) >= bytes && !is_lost(); rest = rest.subspan(bytes)) {
                const VdifFrame frame = frame_in(rest);
                if (layout_.is_placed(frame) && !layout_.has_possible_number(frame)) {
                    damage = end_at(received_, fmt::format("frame number {} is damaged, or input.sample_rate must be "
                                                           "higher",
                                                           frame.number()));
                    break;
                }
                if (admit(frame)) {
                    place(rest.first(bytes));
                } else {
                    gathering.place(rest);
                }
            }
            spare = std::ssize(rest);
        }
        if (is_lost()) damage = give_up();
        Delivery delivery =
            gathering.delivery(ended_ ? slots_ + trailing_invalid_ / layout_.threads() : gathering.slots().end());
        if (!damage.empty()) {
            delivery.warnings.push_back(damage);
        } else if (spare > 0 && !source_.was_stopped()) {
            delivery.warnings.push_back(fmt::format("the stream ends {} bytes into a frame, which is left out", spare));
        }
        return delivery;
    }

private:
    /// Counts the frame, and says whether it has a believable place in time.
    bool admit(const VdifFrame& frame) {
        ++received_;
        const bool placed = layout_.is_placed(frame);
        const auto rows = static_cast<double>(layout_.frame_rows());
        if (placed && static_cast<double>(layout_.slot_of(frame)) * rows <=
                          longest_span(received_ / layout_.threads() * layout_.frame_rows())) {
            slots_ = std::max(slots_, layout_.slot_of(frame) + 1);
            trailing_invalid_ = strange_ = 0;
            return true;
        }
        ++trailing_invalid_;
        if (placed || !frame.is_laid_out_like(layout_.first())) ++strange_;
        return false;
    }

    bool is_lost() const { return strange_ >= VdifLayout::surveyed_frames; }

    /// Damage ends a pipe and does not fail it, since what came before cannot be had again.
    std::string end_at(Count frame, std::string_view cause) {
        ended_ = true;
        return fmt::format("byte {}: {}. The stream is taken to end there", frame * layout_.first().bytes(), cause);
    }

    std::string give_up() {
        strange_ = 0;
        return end_at(received_ - std::exchange(trailing_invalid_, 0),
                      "the VDIF frames no longer follow the first; bytes were lost, or the clock jumped");
    }

    Source source_;
    VdifLayout layout_;
    /// Frames that have come, and that a later read needs.
    std::vector<std::vector<std::byte>> kept_;
    Count next_row_ = 0;
    Count slots_ = 0;
    /// These count frames; the last two, since the last good one.
    Count received_ = 0;
    Count trailing_invalid_ = 0;
    Count strange_ = 0;
    bool ended_ = false;
};

Opened open_vdif(Source source, const InputSettings& settings) {
    if (source.is_pipe()) return std::make_unique<VdifPipe>(std::move(source), settings);
    return std::make_unique<VdifFile>(std::move(source), settings);
}

}  // namespace

Format vdif_format() {
    return {"vdif", ".vdif", nullptr, open_vdif};
}

}  // namespace skymill
