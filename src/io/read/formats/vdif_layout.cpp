#include "io/read/formats/vdif_layout.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "io/read/header.h"
#include "io/read/samples.h"
#include "io/read/spans.h"

namespace skymill {
namespace {

std::vector<float> levels(Count bits) {
    constexpr float outer = 3.316505F;
    if (bits == 1) return {-1, 1};
    if (bits == 2) return {-outer, -1, 1, outer};
    std::vector<float> values = centred_levels(bits);
    for (float& value : values) value -= bits == 4 ? 0.5F : 0;
    return values;
}

/// A Mark 5B frame in VDIF's wrapping keeps its own codes: the sign comes first, and at 1 bit it is set for -1.
std::vector<float> mark5b_levels(Count bits, const std::string& name) {
    if (bits > 2) fail("{}: its extended version 0xAB means Mark 5B samples, which do not have {} bits", name, bits);
    std::vector<float> values = levels(bits);
    std::swap(values[bits - 1], values[bits]);
    return values;
}

}  // namespace

bool starts_with_vdif_frames(const Source& source) {
    constexpr Count most_frames = 4;
    std::vector<VdifFrame> frames;
    for (Count at = 0; std::ssize(frames) < most_frames && at + Count{sizeof(VdifFrame)} <= source.size();) {
        VdifFrame frame;
        source.read_at(at, std::as_writable_bytes(std::span(frame.words)));
        if (frame.bytes() <= frame.header_bytes()) return false;
        if (!frames.empty() && (!frame.is_laid_out_like(frames[0]) || frame.epoch() != frames[0].epoch() ||
                                frame.station() != frames[0].station() || frame.words == frames.back().words ||
                                std::abs(frame.seconds() - frames[0].seconds()) > 1)) {
            return false;
        }
        frames.push_back(frame);
        at += frame.bytes();
    }
    return frames.size() > 1;
}

VdifLayout::VdifLayout(const Source& source, Count size, const InputSettings& settings, RecordingInfo& info)
    : source_(source), name_(source.name()), info_(info) {
    info_.format = "VDIF";
    read_layout(size);
    const auto opening = survey(0, 1);
    if (opening.empty()) fail("{}: every frame is marked invalid", name_);
    check_one_station(opening);
    find_threads(opening);
    if (std::ssize(threads_) % settings.pols != 0) {
        fail("{}: its {} threads cannot be split into input.pols = {}", name_, threads_.size(), settings.pols);
    }
    set_shape(info_, name_, 0, std::ssize(threads_) / settings.pols, settings.pols, layout_.channels());
    const auto closing = survey(frames_ - 1, -1);
    find_rate(settings, closing);
    find_span(opening, closing);
}

VdifFrame VdifLayout::frame_at(Count index) const {
    VdifFrame frame;
    source_.read_at(index * layout_.bytes(), std::as_writable_bytes(std::span(frame.words)));
    return frame;
}

void VdifLayout::read_layout(Count size) {
    if (size >= 16) layout_ = frame_at(0);
    const Count bits = layout_.bits();
    const Count row_bits = layout_.channels() * bits * (layout_.complex() ? 2 : 1);
    const Count payload_bits = (layout_.bytes() - layout_.header_bytes()) * 8;
    if (payload_bits <= 0 || layout_.bytes() > size || payload_bits < row_bits) {
        fail("{}: it does not start with a whole VDIF frame; it is damaged, truncated or not VDIF", name_);
    }
    if (8 % bits != 0) fail("{}: its samples have {} bits; VDIF is read at 1, 2, 4 and 8", name_, bits);
    if (payload_bits % row_bits != 0)
        fail("{}: a frame holds no whole number of samples; the header is damaged", name_);
    if (layout_.header_bytes() == 32) source_.read_at(16, std::as_writable_bytes(std::span(&extension_, 1)));
    info_.samples = {code_type(bits), layout_.complex(),
                     extended_version() == 0xAB ? mark5b_levels(bits, name_) : levels(bits)};
    info_.observation.polarisations = Polarisations::voltages;
    frame_rows_ = info_.chunk_rows = payload_bits / row_bits;
    frames_ = size / layout_.bytes();
    if (const Count spare = size % layout_.bytes(); spare > 0 && !source_.is_pipe()) {
        info_.warnings.push_back(fmt::format("the file ends {} bytes into a frame, which is left out", spare));
    }
}

/// The first valid frames from `start` on, going by `direction`, each with its position.
VdifLayout::Survey VdifLayout::survey(Count start, Count direction) const {
    Survey valid;
    Count strange = 0;
    for (Count index = start; index >= 0 && index < frames_ && std::ssize(valid) < surveyed_frames;
         index += direction) {
        const VdifFrame frame = frame_at(index);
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

/// Frames of a second station with the same thread would be taken for repeats, and dropped. A few are only damage.
void VdifLayout::check_one_station(const Survey& opening) const {
    std::map<Count, Count> stations;
    Count strangers = 0;
    for (const auto& [index, frame] : opening) {
        if (stations.try_emplace(frame.thread(), frame.station()).first->second != frame.station()) ++strangers;
    }
    if (strangers < 2 || 4 * strangers < std::ssize(opening)) return;
    fail("{}: its frames have several station IDs for one thread; split it by station", name_);
}

void VdifLayout::find_threads(const Survey& opening) {
    const VdifFrame& first = opening[0].second;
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
        ids += fmt::format("{}{}", ids.empty() ? "" : " ", id);
    }
    info_.header = {{"epoch", first.epoch()},  {"seconds", first.seconds()},
                    {"frame", first.number()}, {"frame_bytes", first.bytes()},
                    {"bits", first.bits()},    {"station", first.station()},
                    {"threads", ids}};
}

/// Samples a second, from extended headers that have it.
std::optional<double> VdifLayout::stated_rate() {
    if (layout_.header_bytes() < 32) return std::nullopt;
    const Count version = extended_version();
    info_.header["edv"] = version;
    const double bandwidth = (extension_ & 0x7FFFFF) * ((extension_ >> 23 & 1) != 0 ? 1e6 : 1e3);
    if ((version != 1 && version != 3) || bandwidth == 0) return std::nullopt;
    return layout_.complex() ? bandwidth : 2 * bandwidth;
}

/// From the highest frame number around the end of the first second.
Count VdifLayout::counted_frame_rate() const {
    const Count turn = first_frame_from([&](const VdifFrame& frame) { return second_of(frame) > 0; });
    Count highest = 0;
    for (const Count direction : {-1, 1}) {
        for (const auto& [index, frame] : survey(std::min(turn, frames_ - 1), direction))
            highest = std::max(highest, frame.number());
    }
    return highest + 1;
}

void VdifLayout::find_rate(const InputSettings& settings, const Survey& closing) {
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

void VdifLayout::check_number(const VdifFrame& frame) const {
    if (has_possible_number(frame)) return;
    fail(
        "{}: it has frame number {}, but the sample rate makes only {} frames a second; correct it with "
        "input.sample_rate",
        name_, frame.number(), frame_rate_);
}

void VdifLayout::find_span(const Survey& opening, const Survey& closing) {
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
    check_gaps(name_, static_cast<double>(slots) * static_cast<double>(frame_rows_), frames_ / threads * frame_rows_);
    info_.axes[time_axis].length = slots * frame_rows_;

    if (info_.axes[time_axis].unit.empty() && first_slot_ != 0) return;
    const VdifFrame& first = opening[0].second;
    const Count year = 2000 + first.epoch() / 2;
    const double within_second = static_cast<double>(first_slot_) / static_cast<double>(frame_rate_);
    if (const auto reference = Epoch::from_date(static_cast<int>(year), first.epoch() % 2 == 0 ? 1 : 7, 1)) {
        info_.observation.start = reference->after_elapsed(static_cast<double>(first.seconds())).after(within_second);
    }
}

Count VdifLayout::first_frame_from(const std::function<bool(const VdifFrame&)>& reached) const {
    Count low = 0;
    for (Count high = frames_; low < high;) {
        const Count middle = low + (high - low) / 2;
        // Far from the place, three frames vote, so that one damaged time stamp cannot lead the search astray.
        int voters = high - low > 16 ? 3 : 1;
        int early = 0;
        for (Count probe = middle; probe < high && voters > 0; ++probe) {
            const VdifFrame frame = frame_at(probe);
            if (!is_placed(frame)) continue;
            --voters;
            early += reached(frame) ? -1 : 1;
        }
        if (early > 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

}  // namespace skymill
