#include <array>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "io/read/format.h"
#include "io/read/header.h"
#include "io/read/samples.h"
#include "io/read/scratch.h"
#include "io/read/spans.h"
#include "io/read/strided.h"

namespace skymill {
namespace {

/// Frames looked at, at each end of the file, for its threads and its span of time.
constexpr Count surveyed_frames = 512;
/// How far from its place in the file a frame is still found, in frames of its own thread.
constexpr Count greatest_disorder = 256;
constexpr Count batch_bytes = 1 << 20;
/// Above any frame number; stands for the frame rate in a file that stays within one second and states none.
constexpr Count frame_numbers = 1 << 24;

/// The first 16 bytes of a frame, which both the legacy and the full header have.
struct Frame {
    std::array<std::uint32_t, 4> words{};

    Count field(int word, int first, int bits) const { return words.at(word) >> first & ((1U << bits) - 1); }
    bool invalid() const { return field(0, 31, 1) != 0; }
    Count header_bytes() const { return field(0, 30, 1) != 0 ? 16 : 32; }
    Count seconds() const { return field(0, 0, 30); }
    Count epoch() const { return field(1, 24, 6); }
    Count number() const { return field(1, 0, 24); }
    Count channels() const { return Count{1} << field(2, 24, 5); }
    Count bytes() const { return 8 * field(2, 0, 24); }
    bool complex() const { return field(3, 31, 1) != 0; }
    Count bits() const { return field(3, 26, 5) + 1; }
    Count thread() const { return field(3, 16, 10); }
    Count station() const { return field(3, 0, 16); }

    bool is_laid_out_like(const Frame& other) const {
        return header_bytes() == other.header_bytes() && words[2] == other.words[2] &&
               field(3, 26, 6) == other.field(3, 26, 6);
    }
};

std::vector<float> levels(Count bits) {
    constexpr float outer = 3.316505F;
    if (bits == 1) return {-1, 1};
    if (bits == 2) return {-outer, -1, 1, outer};
    std::vector<float> values = centred_levels(bits);
    for (float& value : values) value -= bits == 4 ? 0.5F : 0;
    return values;
}

/// A "slot" is the time of one frame, counted from the start of the recording.
class VdifReader : public FormatReader {
public:
    VdifReader(Source source, const InputSettings& settings)
        : source_(std::move(source)), name_(source_.file().name()) {
        info_.format = "VDIF";
        read_layout();
        const auto opening = survey(0, 1);
        if (opening.empty()) fail("{}: every frame is marked invalid", name_);
        find_threads(opening);
        if (std::ssize(threads_) % settings.pols != 0) {
            fail("{}: its {} threads cannot be split into input.pols = {}", name_, threads_.size(), settings.pols);
        }
        set_shape(info_, name_, 0, std::ssize(threads_) / settings.pols, settings.pols, layout_.channels());
        const auto closing = survey(frames_ - 1, -1);
        find_rate(settings, closing);
        find_span(opening, closing);
    }

    Delivery read(const Box& box, std::span<std::byte> into) override {
        Delivery delivery{box[time_axis].count};
        if (box_size(box) == 0) return delivery;
        const Count threads = std::ssize(threads_);
        const Range slots = between(box[time_axis].first / frame_rows_, ceil_div(box[time_axis].end(), frame_rows_));
        Gathering gathering{box, into.data(), slots, std::vector<bool>(slots.count * threads), delivery};
        const Range likely{first_frame_from([&](const Frame& frame) { return slot_of(frame) >= slots.first; }),
                           slots.count * threads};
        gather(likely, gathering);
        if (std::ranges::count(gathering.found, false) > 0) {
            const Count slack = greatest_disorder * threads;
            gather({likely.first - slack, slack}, gathering);
            gather({likely.end(), slack}, gathering);
        }
        for (Count thread = 0; thread < threads; ++thread) {
            bool extending = false;
            for (Count slot = slots.first; slot < slots.end(); ++slot) {
                const Box part = part_of(box, slot, thread);
                const bool lost = !gathering.found[(slot - slots.first) * threads + thread] && box_size(part) > 0;
                if (lost && extending) delivery.missing.back()[time_axis].count += part[time_axis].count;
                if (lost && !extending) delivery.missing.push_back(part);
                extending = lost;
            }
        }
        return delivery;
    }

private:
    struct Thread {
        Count index = 0;
        /// What its time stamps read in the recording's first second.
        Count first_second = 0;
    };

    struct Gathering {
        const Box& box;
        std::byte* into;
        Range slots;
        /// [slot][thread]
        std::vector<bool> found;
        Delivery& delivery;
    };

    Frame frame_at(Count index) const {
        Frame frame;
        source_.file().read_at(index * layout_.bytes(), std::as_writable_bytes(std::span(frame.words)));
        return frame;
    }

    bool is_valid(const Frame& frame) const { return !frame.invalid() && frame.is_laid_out_like(layout_); }
    bool is_placed(const Frame& frame) const { return is_valid(frame) && threads_.contains(frame.thread()); }
    Count second_of(const Frame& frame) const { return frame.seconds() - threads_.at(frame.thread()).first_second; }
    Count slot_of(const Frame& frame) const { return second_of(frame) * frame_rate_ + frame.number() - first_slot_; }

    void read_layout() {
        if (source_.size() >= 16) layout_ = frame_at(0);
        const Count bits = layout_.bits();
        const Count row_bits = layout_.channels() * bits * (layout_.complex() ? 2 : 1);
        const Count payload_bits = (layout_.bytes() - layout_.header_bytes()) * 8;
        if (payload_bits <= 0 || layout_.bytes() > source_.size() || payload_bits < row_bits) {
            fail("{}: it does not start with a whole VDIF frame; it is damaged, truncated or not VDIF", name_);
        }
        if (8 % bits != 0) fail("{}: its samples have {} bits; VDIF is read at 1, 2, 4 and 8", name_, bits);
        if (payload_bits % row_bits != 0)
            fail("{}: a frame holds no whole number of samples; the header is damaged", name_);
        info_.samples = {code_type(bits), layout_.complex(), levels(bits)};
        info_.observation.polarisations = Polarisations::voltages;
        frame_rows_ = info_.chunk_rows = payload_bits / row_bits;
        frames_ = source_.size() / layout_.bytes();
        if (const Count spare = source_.size() % layout_.bytes(); spare > 0) {
            info_.warnings.push_back(fmt::format("the file ends {} bytes into a frame, which is left out", spare));
        }
    }

    /// The first valid frames from `start` on, going by `direction`, each with its position.
    std::vector<std::pair<Count, Frame>> survey(Count start, Count direction) const {
        std::vector<std::pair<Count, Frame>> valid;
        Count strange = 0;
        for (Count index = start; index >= 0 && index < frames_ && std::ssize(valid) < surveyed_frames;
             index += direction) {
            const Frame frame = frame_at(index);
            if (is_valid(frame)) valid.emplace_back(index, frame);
            if (!frame.is_laid_out_like(layout_) && valid.empty() && ++strange == surveyed_frames) {
                fail(
                    "{}: byte {}: no VDIF frames like the first are here; bytes were lost before this, or it is not "
                    "VDIF",
                    name_, index * layout_.bytes());
            }
        }
        return valid;
    }

    void find_threads(const std::vector<std::pair<Count, Frame>>& opening) {
        const Frame& first = opening[0].second;
        bool disagree = false;
        for (const auto& [index, frame] : opening) {
            if (threads_.contains(frame.thread())) continue;
            const bool far = std::abs(frame.seconds() - first.seconds()) > 1;
            threads_[frame.thread()].first_second = far ? frame.seconds() : first.seconds();
            disagree = disagree || far;
        }
        if (disagree) {
            info_.warnings.emplace_back(
                "the threads' time stamps disagree by whole seconds; they are taken to start with the first");
        }
        std::string ids;
        Count count = 0;
        for (auto& [id, thread] : threads_) {
            thread.index = count++;
            ids += (ids.empty() ? "" : " ") + std::to_string(id);
        }
        info_.header = {{"epoch", first.epoch()},  {"seconds", first.seconds()},
                        {"frame", first.number()}, {"frame_bytes", first.bytes()},
                        {"bits", first.bits()},    {"station", first.station()},
                        {"threads", ids}};
    }

    /// Samples a second, from extended headers that have it.
    std::optional<double> stated_rate() {
        if (layout_.header_bytes() < 32) return std::nullopt;
        std::uint32_t word = 0;
        source_.file().read_at(16, std::as_writable_bytes(std::span(&word, 1)));
        const Count version = word >> 24;
        info_.header["edv"] = version;
        const double bandwidth = (word & 0x7FFFFF) * ((word >> 23 & 1) != 0 ? 1e6 : 1e3);
        if ((version != 1 && version != 3) || bandwidth == 0) return std::nullopt;
        return layout_.complex() ? bandwidth : 2 * bandwidth;
    }

    /// From the highest frame number around the end of the first second.
    Count counted_frame_rate() const {
        const Count turn = first_frame_from([&](const Frame& frame) { return second_of(frame) > 0; });
        Count highest = 0;
        for (const Count direction : {-1, 1}) {
            for (const auto& [index, frame] : survey(std::min(turn, frames_ - 1), direction))
                highest = std::max(highest, frame.number());
        }
        return highest + 1;
    }

    void find_rate(const InputSettings& settings, const std::vector<std::pair<Count, Frame>>& closing) {
        const auto stated = stated_rate();
        const auto rate = settings.tsamp ? 1 / *settings.tsamp : stated;
        const auto rows = static_cast<double>(frame_rows_);
        const auto is_later = [&](const auto& entry) { return is_placed(entry.second) && second_of(entry.second) > 0; };
        if (rate) {
            const double frames = *rate / rows;
            if (frames > frame_numbers || std::abs(frames - std::round(frames)) > frames * 1e-5) {
                fail(
                    "{}: {:.10g} samples a second make no whole number of its frames of {}; correct it with "
                    "input.sample_rate",
                    name_, *rate, frame_rows_);
            }
            frame_rate_ = std::llround(frames);
        } else if (std::ranges::any_of(closing, is_later)) {
            frame_rate_ = counted_frame_rate();
            info_.warnings.push_back(
                fmt::format("the headers give no sample rate; the frame numbers suggest {} a second, and "
                            "input.sample_rate overrides that",
                            frame_rate_ * frame_rows_));
        } else {
            return;
        }
        set_sampling(info_, 1 / (rows * static_cast<double>(frame_rate_)));
    }

    void check_number(const Frame& frame) const {
        if (frame.number() < frame_rate_) return;
        fail(
            "{}: it has frame number {}, but the sample rate makes only {} frames a second; correct it with "
            "input.sample_rate",
            name_, frame.number(), frame_rate_);
    }

    void find_span(const std::vector<std::pair<Count, Frame>>& opening,
                   const std::vector<std::pair<Count, Frame>>& closing) {
        // Invalid frames at either end may carry any time stamp, so they are counted instead.
        const Count threads = std::ssize(threads_);
        Count earliest = slot_of(opening[0].second);
        for (const auto& [index, frame] : opening) earliest = std::min(earliest, slot_of(frame));
        first_slot_ = earliest - opening[0].first / threads;
        Count latest = 0;
        for (const auto& [index, frame] : closing) {
            if (!is_placed(frame)) continue;
            check_number(frame);
            latest = std::max(latest, slot_of(frame));
        }
        const Count slots = latest + 1 + (frames_ - 1 - closing[0].first) / threads;
        check_gaps(name_, static_cast<double>(slots) * static_cast<double>(frame_rows_),
                   frames_ / threads * frame_rows_);
        info_.axes[time_axis].length = slots * frame_rows_;

        if (info_.axes[time_axis].unit.empty() && first_slot_ != 0) return;
        const Frame& first = opening[0].second;
        const Count year = 2000 + first.epoch() / 2;
        const double seconds =
            static_cast<double>(first.seconds()) + static_cast<double>(first_slot_) / static_cast<double>(frame_rate_);
        info_.observation.start_mjd =
            to_mjd({static_cast<double>(year), first.epoch() % 2 == 0 ? 1.0 : 7.0, 1, 0, 0, seconds});
    }

    /// The position from which the frames, which are roughly in order of time, have `reached` some time.
    template <typename Predicate>
    Count first_frame_from(Predicate reached) const {
        Count low = 0;
        for (Count high = frames_; low < high;) {
            const Count middle = low + (high - low) / 2;
            Count probe = middle;
            Frame frame = frame_at(probe);
            while (!is_placed(frame) && ++probe < high) frame = frame_at(probe);
            if (probe < high && !reached(frame)) {
                low = probe + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /// What one frame holds of `box`.
    Box part_of(const Box& box, Count slot, Count thread) const {
        const Count pols = info_.axes[pol_axis].length;
        return {overlap(box[time_axis], {slot * frame_rows_, frame_rows_}), overlap(box[beam_axis], {thread / pols, 1}),
                overlap(box[pol_axis], {thread % pols, 1}), box[channel_axis]};
    }

    void gather(Range frames, Gathering& gathering) const {
        frames = overlap(frames, {0, frames_});
        const Count batch = ceil_div(batch_bytes, layout_.bytes());
        for (Count first = frames.first; first < frames.end(); first += batch) {
            const Count count = std::min(batch, frames.end() - first);
            const Scratch stored(count * layout_.bytes());
            source_.file().read_at(first * layout_.bytes(), stored.bytes());
            for (Count index = 0; index < count; ++index) place(stored.data() + index * layout_.bytes(), gathering);
        }
    }

    void place(const std::byte* stored, Gathering& gathering) const {
        Frame frame;
        std::memcpy(frame.words.data(), stored, sizeof frame.words);
        if (!is_valid(frame)) return;
        if (!is_placed(frame)) {
            gathering.delivery.warnings = {
                fmt::format("thread {} is absent from the start of the file, and is left out", frame.thread())};
            return;
        }
        check_number(frame);
        const Count slot = slot_of(frame);
        if (overlap(gathering.slots, {slot, 1}).empty()) return;
        const Count thread = threads_.at(frame.thread()).index;
        gathering.found[(slot - gathering.slots.first) * std::ssize(threads_) + thread] = true;
        const Box& box = gathering.box;
        plan_transfer(info_.samples.bits(), part_of(box, slot, thread), {{slot * frame_rows_}, {}, {}, {}},
                      {layout_.channels(), 0, 0, 1}, box, dense_strides(box_shape(box)))
            .copy(stored + layout_.header_bytes(), gathering.into);
    }

    Source source_;
    std::string name_;
    /// The first frame, whose layout all must share.
    Frame layout_;
    Count frames_ = 0;
    Count frame_rows_ = 0;
    Count frame_rate_ = frame_numbers;
    Count first_slot_ = 0;
    std::map<Count, Thread> threads_;
};

Opened open_vdif(Source source, const InputSettings& settings) {
    return std::make_unique<VdifReader>(std::move(source), settings);
}

}  // namespace

Format vdif_format() {
    return {"vdif", ".vdif", nullptr, open_vdif};
}

}  // namespace skymill
