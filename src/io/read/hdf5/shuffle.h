#pragma once

#include <span>

#include "core/count.h"

namespace skymill {

/// Undoes HDF5's shuffle filter, which stores byte 0 of every element, then byte 1, and so on. The spans are of one
/// size.
void unshuffle_bytes(std::span<const std::byte> shuffled, Count element_bytes, std::span<std::byte> into);

/// The parameters of the bitshuffle filter, number 32008.
struct Bitshuffle {
    Count element_bytes = 1;
    /// 0 for the filter's own choice.
    Count block_elements = 0;
    bool lz4 = true;
};

/// Decodes `stored` to exactly `into`; blocks that lie outside the bytes `wanted` are skipped. Safe on any input:
/// damage throws Error, which says what is wrong but not where.
void decode_bitshuffle(const Bitshuffle& filter, std::span<const std::byte> stored, std::span<std::byte> into,
                       Range wanted);

}  // namespace skymill
