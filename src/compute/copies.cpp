#include "compute/copies.h"

#include "compute/pinned_pool.h"

#include <bit>

namespace skymill {
namespace {

/// A work-group transposes a submatrix of this size, which leaves room for several groups in a GPU's local memory.
constexpr Count submatrix_bytes = 16384;
constexpr Count transpose_group = 256;
/// `move_to_front` gives each work-group runs of this many elements.
constexpr Count moved_run = 2048;
constexpr Count move_group = 256;

const Kernel& copy_kernel(Device& device, Count element_bytes, const std::string& entry) {
    const char* type = element_bytes == 4 ? "uint" : element_bytes == 8 ? "uint2" : "uint4";
    return device.kernel(with_transpose_sizes({"copies.cl"})
                             .define("ELEMENT", type)
                             .define("MOVED_RUN", moved_run)
                             .define("MOVE_GROUP", move_group),
                         entry);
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

ProgramSource with_transpose_sizes(ProgramSource program) {
    program.define("SUBMATRIX_BYTES", submatrix_bytes).define("TRANSPOSE_GROUP", transpose_group);
    return program;
}

TransposeGrid transpose_grid(const Device& device, Count element_bytes, Count rows, Count columns) {
    const int log_size = log2_ceil(submatrix_bytes / element_bytes);
    // A submatrix is square where both sides of the matrix are long. Otherwise it is only as wide or as high as the
    // short side, so that no work-item idles.
    const int log_width = std::min(log2_ceil(columns), std::max(log_size / 2, log_size - log2_ceil(rows)));
    const Count submatrices =
        ceil_div(columns, Count{1} << log_width) * ceil_div(rows, Count{1} << (log_size - log_width));
    return {log_width, Grid::of_groups(submatrices, device.is_cpu() ? 1 : transpose_group)};
}

void transpose(Device& device, Count element_bytes, const Slice& from, Count from_pitch, const Slice& to,
               Count to_pitch, Count rows, Count columns) {
    if (rows == 1 || columns == 1) {
        return copy_box(device, element_bytes, {from, from_pitch, 1}, {to, 1, to_pitch}, {rows, columns, 1});
    }
    const TransposeGrid submatrices = transpose_grid(device, element_bytes, rows, columns);
    device.compute_queue().launch(copy_kernel(device, element_bytes, "transpose"), submatrices.grid,
                                  {from, from_pitch, to, to_pitch, rows, columns, submatrices.log_width});
}

void move_to_front(Device& device, Count element_bytes, const Buffer& buffer, Count lines, Count pitch, Range kept) {
    const Count owners = ceil_div(std::min(kept.first, kept.count), moved_run);
    if (owners == 0) return;
    device.compute_queue().launch(copy_kernel(device, element_bytes, "move_to_front"),
                                  Grid::of_groups(lines * owners, device.is_cpu() ? 1 : move_group),
                                  {buffer, pitch, owners, kept.first, kept.count});
}

std::vector<std::vector<std::uint32_t>> read_words(Device& device, const std::vector<DeviceWords>& wanted) {
    constexpr Count words_at_once = Count{1} << 20;
    std::vector<std::vector<std::uint32_t>> found;
    for (std::span left(wanted); !left.empty();) {
        std::size_t taken = 1;
        Count total = left[0].count;
        while (taken < left.size() && total + left[taken].count <= words_at_once) total += left[taken++].count;
        const auto pinned = device.download_blocks().take(4 * total);
        Count offset = 0;
        for (const DeviceWords& words : left.first(taken)) {
            if (words.count == 0) continue;
            pinned->last_use = device.compute_queue().read(words.start.buffer, 4 * words.start.offset,
                                                           pinned->bytes.subspan(4 * offset, 4 * words.count));
            offset += words.count;
        }
        wait_for(pinned->last_use);
        const auto* next = reinterpret_cast<const std::uint32_t*>(pinned->bytes.data());
        for (const DeviceWords& words : left.first(taken)) {
            found.emplace_back(next, next + words.count);
            next += words.count;
        }
        left = left.subspan(taken);
    }
    return found;
}

}  // namespace skymill
