#pragma once

#include "core/box.h"
#include "core/file.h"

namespace skymill {

/// A row-major array that lies in a file, from byte `offset` on.
struct FileArray {
    Count offset = 0;
    /// The first length is only a limit, and may be `unknown_length`.
    std::vector<Count> shape;
    Count element_bytes = 0;

    /// `values` is the dense array of `box`.
    void write(const File& file, const Box& box, std::span<const std::byte> values) const;
};

/// Throws Error unless `box` lies within `shape` and `bytes` is the size of its dense array.
void check_box(const std::vector<Count>& shape, const Box& box, Count element_bytes, Count bytes,
               std::string_view name);

}  // namespace skymill
