#pragma once

#include <array>

#include "io/read/format.h"

namespace skymill {

/// The first 16 bytes of a frame, which both the legacy and the full header have.
struct VdifFrame {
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

    bool is_laid_out_like(const VdifFrame& other) const {
        return header_bytes() == other.header_bytes() && words[2] == other.words[2] &&
               field(3, 26, 6) == other.field(3, 26, 6);
    }
};

/// Whether a file starts with a few frames that follow from one another.
bool starts_with_vdif_frames(const Source& source);

/// The threads and the timing of a VDIF recording, from the frames at each end of its first `size` bytes.
/// A "slot" is the time of one frame, counted from the start of the recording.
class VdifLayout {
public:
    /// Frames looked at, at each end.
    static constexpr Count surveyed_frames = 512;

    /// Describes those bytes in `info`. The source and `info` outlive this object.
    VdifLayout(const Source& source, Count size, const InputSettings& settings, RecordingInfo& info);

    /// Every frame is laid out like this one.
    const VdifFrame& first() const { return layout_; }
    Count extended_version() const { return extension_ >> 24; }
    Count frames() const { return frames_; }
    Count frame_rows() const { return frame_rows_; }
    Count threads() const { return std::ssize(threads_); }

    bool is_valid(const VdifFrame& frame) const { return !frame.invalid() && frame.is_laid_out_like(layout_); }
    /// Whether it is valid and of a known thread, as the frames given to the next three must be.
    bool is_placed(const VdifFrame& frame) const { return is_valid(frame) && threads_.contains(frame.thread()); }
    Count slot_of(const VdifFrame& frame) const {
        return second_of(frame) * frame_rate_ + frame.number() - first_slot_;
    }
    Count thread_of(const VdifFrame& frame) const { return threads_.at(frame.thread()).index; }
    /// Whether the sample rate allows the frame's number. `check_number` throws Error if not.
    bool has_possible_number(const VdifFrame& frame) const { return frame.number() < frame_rate_; }
    void check_number(const VdifFrame& frame) const;

    /// The position from which the frames, which are roughly in order of time, have `reached` some time.
    Count first_frame_from(const std::function<bool(const VdifFrame&)>& reached) const;

private:
    /// Above any frame number; stands for the frame rate in a file that stays within one second and states none.
    static constexpr Count frame_numbers = 1 << 24;

    struct Thread {
        Count index = 0;
        /// What its time stamps read in the recording's first second.
        Count first_second = 0;
    };
    /// Valid frames, each with its position.
    using Survey = std::vector<std::pair<Count, VdifFrame>>;

    Count second_of(const VdifFrame& frame) const { return frame.seconds() - threads_.at(frame.thread()).first_second; }
    VdifFrame frame_at(Count index) const;
    Survey survey(Count start, Count direction) const;
    void read_layout(Count size);
    void check_one_station(const Survey& opening) const;
    void find_threads(const Survey& opening);
    std::optional<double> stated_rate();
    Count counted_frame_rate() const;
    void find_rate(const InputSettings& settings, const Survey& closing);
    void find_span(const Survey& opening, const Survey& closing);

    const Source& source_;
    const std::string& name_;
    RecordingInfo& info_;
    VdifFrame layout_;
    /// The fifth word of the first frame; 0 in the legacy header.
    std::uint32_t extension_ = 0;
    Count frames_ = 0;
    Count frame_rows_ = 0;
    Count frame_rate_ = frame_numbers;
    Count first_slot_ = 0;
    std::map<Count, Thread> threads_;
};

}  // namespace skymill
