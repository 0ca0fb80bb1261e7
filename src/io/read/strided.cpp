#include "io/read/strided.h"

#include <cstring>

#include "io/read/samples.h"
#include "io/read/scratch.h"

namespace skymill {
namespace {

using Step = Transfer::Step;
using Steps = std::span<const Step>;

constexpr Count piece_bits = Count{8} << 19;
/// Reading through a gap of this size costs about as much as another system call.
constexpr Count gap_bits = Count{8} << 14;

/// The same transfer in the fewest steps, at least one, with the largest `stride` first.
std::vector<Step> simplified(std::vector<Step> steps, Count Step::*stride) {
    std::erase_if(steps, [](const Step& step) { return step.count == 1; });
    std::ranges::sort(steps, std::greater(), stride);
    std::vector<Step> merged;
    for (const Step& step : steps) {
        if (!merged.empty() && merged.back().from == step.count * step.from &&
            merged.back().to == step.count * step.to) {
            merged.back() = {merged.back().count * step.count, step.from, step.to};
        } else {
            merged.push_back(step);
        }
    }
    if (merged.empty()) merged.push_back({1, 1, 1});
    return merged;
}

bool is_empty(Steps steps) {
    return std::ranges::any_of(steps, [](const Step& step) { return step.count <= 0; });
}

bool is_run(Steps steps) {
    return steps.size() == 1 && steps[0].from == 1 && steps[0].to == 1;
}

Count span_of(Steps steps) {
    Count span = 1;
    for (const Step& step : steps) span += (step.count - 1) * step.from;
    return span;
}

/// At most 8 bits that lie within one byte of the destination.
void copy_within_byte(const std::byte* source, Count from, std::byte* destination, Count to, Count bits) {
    auto value = static_cast<unsigned>(source[from >> 3]);
    if ((from & 7) + bits > 8) value |= static_cast<unsigned>(source[(from >> 3) + 1]) << 8;
    const auto mask = static_cast<std::byte>(((1U << bits) - 1) << (to & 7));
    std::byte& target = destination[to >> 3];
    target = (target & ~mask) | (static_cast<std::byte>(value >> (from & 7) << (to & 7)) & mask);
}

void copy_bits(const std::byte* source, Count from, std::byte* destination, Count to, Count bits) {
    while (bits > 0) {
        const bool whole_bytes = ((from | to) & 7) == 0 && bits >= 8;
        const Count moved = whole_bytes ? bits & ~Count{7} : std::min(bits, 8 - (to & 7));
        if (whole_bytes) {
            std::memcpy(destination + to / 8, source + from / 8, moved / 8);
        } else {
            copy_within_byte(source, from, destination, to, moved);
        }
        from += moved;
        to += moved;
        bits -= moved;
    }
}

template <int Bytes>
void copy_each(const std::byte* source, std::byte* destination, Step step) {
    for (Count i = 0; i < step.count; ++i) {
        std::memcpy(destination + i * step.to, source + i * step.from, Bytes);
    }
}

/// Copies `step.count` runs of `run` bits. Positions and steps are in bits.
void copy_runs(const std::byte* source, Count from, std::byte* destination, Count to, Step step, Count run) {
    if (((from | to | step.from | step.to) & 7) == 0) {
        const Step in_bytes{step.count, step.from / 8, step.to / 8};
        if (run == 8) return copy_each<1>(source + from / 8, destination + to / 8, in_bytes);
        if (run == 16) return copy_each<2>(source + from / 8, destination + to / 8, in_bytes);
        if (run == 32) return copy_each<4>(source + from / 8, destination + to / 8, in_bytes);
        if (run == 64) return copy_each<8>(source + from / 8, destination + to / 8, in_bytes);
        if (run == 128) return copy_each<16>(source + from / 8, destination + to / 8, in_bytes);
    }
    if (8 % run == 0 && (to | step.to) % run == 0) {
        for (Count i = 0; i < step.count; ++i)
            copy_within_byte(source, from + i * step.from, destination, to + i * step.to, run);
        return;
    }
    for (Count i = 0; i < step.count; ++i) copy_bits(source, from + i * step.from, destination, to + i * step.to, run);
}

void copy_steps(const std::byte* source, Count from, std::byte* destination, Count to, Steps steps, Count run) {
    if (steps.empty()) return copy_bits(source, from, destination, to, run);
    if (steps.size() == 1) return copy_runs(source, from, destination, to, steps[0], run);
    for (Count i = 0; i < steps[0].count; ++i) {
        copy_steps(source, from + i * steps[0].from, destination, to + i * steps[0].to, steps.subspan(1), run);
    }
}

/// `from` and `to` are in bits.
void copy_samples(const std::byte* source, Count from, std::byte* destination, Count to, Steps given, Count bits) {
    std::vector<Step> steps = simplified({given.begin(), given.end()}, &Step::to);
    Count run = bits;
    if (is_run(Steps(steps).last(1))) {
        run *= steps.back().count;
        steps.pop_back();
    }
    // A short innermost loop costs more than the cache misses of taking the next one out instead.
    const std::size_t depth = steps.size();
    if (depth > 1 && run <= 128 && steps[depth - 1].count < std::min<Count>(16, steps[depth - 2].count)) {
        std::swap(steps[depth - 1], steps[depth - 2]);
    }
    for (Step& step : steps) step = {step.count, step.from * bits, step.to * bits};
    copy_steps(source, from, destination, to, steps, run);
}

struct FileTransfer {
    const Transfer::ReadAt& read_at;
    std::byte* destination;
    Count bits;
    Count high_first_bits;

    void fetch(Count offset, std::span<std::byte> into) const {
        read_at(offset, into);
        if (high_first_bits > 0) reverse_within_bytes(into, high_first_bits);
    }

    bool has_large_gap(Steps steps) const {
        for (std::size_t i = 0; i < steps.size(); ++i) {
            if ((steps[i].from - span_of(steps.subspan(i + 1))) * bits > gap_bits) return true;
        }
        return false;
    }

    /// `from` and `to` are in bits.
    void read(Count from, Count to, Steps steps) const {
        static constexpr Step one_sample{1, 1, 1};
        if (steps.empty()) steps = {&one_sample, 1};
        const Step outer = steps[0];
        if (is_run(steps) && ((from | to | outer.count * bits) & 7) == 0) {
            return fetch(from / 8, {destination + to / 8, static_cast<std::size_t>(outer.count * bits / 8)});
        }
        if (has_large_gap(steps) || outer.from * bits > piece_bits) {
            for (Count i = 0; i < outer.count; ++i) {
                read(from + i * outer.from * bits, to + i * outer.to * bits, steps.subspan(1));
            }
            return;
        }
        std::vector<Step> piece(steps.begin(), steps.end());
        for (Count done = 0; done < outer.count; done += piece[0].count) {
            piece[0].count = std::min(outer.count - done, piece_bits / (outer.from * bits));
            const Count start = from + done * outer.from * bits;
            const Scratch stored(ceil_div(start % 8 + span_of(piece) * bits, 8));
            fetch(start / 8, stored.bytes());
            copy_samples(stored.data(), start % 8, destination, to + done * outer.to * bits, piece, bits);
        }
    }
};

}  // namespace

Count Transfer::source_span() const {
    return span_of(steps);
}

bool Transfer::is_one_run() const {
    return is_run(simplified(steps, &Step::from));
}

void Transfer::copy(const std::byte* source, std::byte* destination) const {
    if (!is_empty(steps)) copy_samples(source, from * bits, destination, to * bits, steps, bits);
}

void Transfer::read_with(const ReadAt& read_at, Count offset, std::byte* destination) const {
    if (is_empty(steps)) return;
    FileTransfer{read_at, destination, bits, high_first_bits}.read(offset * 8 + from * bits, to * bits,
                                                                   simplified(steps, &Step::from));
}

std::vector<Count> dense_strides(const std::vector<Count>& shape) {
    std::vector<Count> strides(shape.size(), 1);
    for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
    return strides;
}

std::vector<Count> box_shape(const Box& box) {
    std::vector<Count> shape;
    shape.reserve(box.size());
    for (const Range& range : box) shape.push_back(range.count);
    return shape;
}

Transfer plan_transfer(Count bits, const Box& part, const Box& source, const std::vector<Count>& from,
                       const Box& target, const std::vector<Count>& to) {
    Transfer transfer{bits};
    transfer.steps.reserve(part.size());
    for (std::size_t axis = 0; axis < part.size(); ++axis) {
        transfer.from += (part[axis].first - source[axis].first) * from[axis];
        transfer.to += (part[axis].first - target[axis].first) * to[axis];
        transfer.steps.push_back({part[axis].count, from[axis], to[axis]});
    }
    return transfer;
}

}  // namespace skymill
