#pragma once

#include "compute/device.h"

namespace skymill {

// Rearrangements on the compute queue. Offsets, pitches and counts are in elements of `element_bytes`: 4, 8 or 16.

/// Element (i, j, k) of a box is at `start + i * outer + j * middle + k`.
struct Strided {
    Slice start;
    Count outer = 0;
    Count middle = 0;
};

/// Copies a box of `shape`. The two must not overlap.
void copy_box(Device& device, Count element_bytes, const Strided& from, const Strided& to, std::array<Count, 3> shape);

/// `to[c * to_pitch + r] = from[r * from_pitch + c]`.
void transpose(Device& device, Count element_bytes, const Slice& from, Count from_pitch, const Slice& to,
               Count to_pitch, Count rows, Count columns);

/// In each of `lines` lines, `pitch` apart, moves the elements `kept` to the line's start.
void move_to_front(Device& device, Count element_bytes, const Buffer& buffer, Count lines, Count pitch, Range kept);

/// So many words of 4 bytes on the device.
struct DeviceWords {
    Slice start;
    Count count = 0;
};
/// Brings them all to the host. It waits once for every few MiB, which costs far less than a wait for each.
std::vector<std::vector<std::uint32_t>> read_words(Device& device, const std::vector<DeviceWords>& wanted);

/// How transpose.cl cuts a matrix: log2 of a submatrix's width, and one work-group for each submatrix.
struct TransposeGrid {
    int log_width = 0;
    Grid grid;
};
TransposeGrid transpose_grid(const Device& device, Count element_bytes, Count rows, Count columns);
/// `program`, with the sizes that transpose.cl needs.
ProgramSource with_transpose_sizes(ProgramSource program);

}  // namespace skymill
