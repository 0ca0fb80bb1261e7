#include "compute/copies.h"

#include <bit>

namespace skymill {
namespace {

const Kernel& copy_kernel(Device& device, Count element_bytes, const std::string& entry) {
    const char* type = element_bytes == 4 ? "uint" : element_bytes == 8 ? "uint2" : "uint4";
    return device.kernel(ProgramSource{"copies.cl"}.define("ELEMENT", type), entry);
}

int log2_ceil(Count value) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(std::max<Count>(value, 1) - 1)));
}

}  // namespace

void copy_box(Device& device, Count element_bytes, const Strided& from, const Strided& to, std::array<Count, 3> shape) {
    const auto [outer, middle, run] = shape;
    const auto dense = [&](const Strided& side) {
        return (shape[1] == 1 || side.middle == shape[2]) && (shape[0] == 1 || side.outer == shape[1] * shape[2]);
    };
    if (dense(from) && dense(to)) {
        device.compute_queue().copy(from.start.buffer, from.start.offset * element_bytes, to.start.buffer,
                                    {to.start.offset * element_bytes, outer * middle * run * element_bytes});
        return;
    }
    device.compute_queue().launch(
        copy_kernel(device, element_bytes, "copy_box"), Grid::over(outer * middle * run),
        {from.start, from.outer, from.middle, to.start, to.outer, to.middle, outer, middle, run});
}

TileGrid tile_grid(const Device& device, Count element_bytes, Count rows, Count columns) {
    const int log_size = log2_ceil(16384 / element_bytes);
    // Square where both sides are long; else as wide or as high as the short side needs, so no work-item idles.
    const int log_width = std::min(log2_ceil(columns), std::max(log_size / 2, log_size - log2_ceil(rows)));
    const Count tiles = ceil_div(columns, Count{1} << log_width) * ceil_div(rows, Count{1} << (log_size - log_width));
    return {log_width, Grid::of_groups(tiles, device.is_cpu() ? 1 : 256)};
}

void transpose(Device& device, Count element_bytes, const Slice& from, Count from_pitch, const Slice& to,
               Count to_pitch, Count rows, Count columns) {
    if (rows == 1 || columns == 1) {
        return copy_box(device, element_bytes, {from, from_pitch, 1}, {to, 1, to_pitch}, {rows, columns, 1});
    }
    const TileGrid tiles = tile_grid(device, element_bytes, rows, columns);
    device.compute_queue().launch(copy_kernel(device, element_bytes, "transpose"), tiles.grid,
                                  {from, from_pitch, to, to_pitch, rows, columns, tiles.log_width});
}

void move_to_front(Device& device, Count element_bytes, const Buffer& buffer, Count lines, Count pitch, Range kept) {
    constexpr Count moved_run = 2048;  // As in copies.cl.
    const Count owners = ceil_div(std::min(kept.first, kept.count), moved_run);
    if (owners == 0) return;
    device.compute_queue().launch(copy_kernel(device, element_bytes, "move_to_front"),
                                  Grid::of_groups(lines * owners, device.is_cpu() ? 1 : 256),
                                  {buffer, pitch, owners, kept.first, kept.count});
}

}  // namespace skymill
