#pragma once

#include <span>
#include <vector>

#include "core/count.h"

namespace skymill {

/// One of the filters that a dataset's chunks went through when they were written.
struct ChunkFilter {
    enum Id { gzip = 1, shuffle = 2, fletcher32 = 3, lzf = 32000, bitshuffle = 32008 };

    int id = 0;
    std::vector<unsigned> parameters;
};

/// Whether `decode_chunk` can undo them.
bool can_decode(const std::vector<ChunkFilter>& filters);

/// Undoes `filters`, but for those whose bit is set in `skipped`, giving exactly `into`. Bytes outside `wanted` may be
/// left out. Damage throws Error, which says what is wrong but not where.
void decode_chunk(const std::vector<ChunkFilter>& filters, unsigned skipped, std::span<const std::byte> stored,
                  std::span<std::byte> into, Range wanted);

}  // namespace skymill
