#pragma once

#include <span>

#include "core/box.h"

namespace skymill {

/// Moves a rectangular set of samples between two layouts. Positions and steps count samples; under 8 bits, the first
/// sample of a byte is in its lowest bits.
struct Transfer {
    struct Step {
        Count count;
        Count from;
        Count to;
    };

    Count bits = 8;
    Count from = 0;
    Count to = 0;
    std::vector<Step> steps;
    /// For `read`: 1, 2 or 4 where the file has numbers of that many bits with the first in a byte's highest bits.
    Count high_first_bits = 0;

    /// Samples from the first that is read to the last.
    Count source_span() const;
    /// Whether it is one unbroken run on both sides.
    bool is_one_run() const;

    void copy(const std::byte* source, std::byte* destination) const;
    /// From the array at byte `offset` of `file`. One run of whole bytes is one read, with no copy; otherwise small
    /// gaps are read through, in pieces of bounded size, and large ones are skipped.
    template <typename Stored>
    void read(const Stored& file, Count offset, std::byte* destination) const {
        read_with([&](Count at, std::span<std::byte> into) { file.read_at(at, into); }, offset, destination);
    }

    using ReadAt = std::function<void(Count offset, std::span<std::byte> into)>;
    void read_with(const ReadAt& read_at, Count offset, std::byte* destination) const;
};

/// The strides of a row-major array.
std::vector<Count> dense_strides(const std::vector<Count>& shape);
std::vector<Count> box_shape(const Box& box);

/// Moves `part` from the array that holds `source` with strides `from` to the one that holds `target` with strides
/// `to`.
Transfer plan_transfer(Count bits, const Box& part, const Box& source, const std::vector<Count>& from,
                       const Box& target, const std::vector<Count>& to);

}  // namespace skymill
