#include <sys/stat.h>

#include <mutex>

#include "core/error.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "io/read/hdf5/dataset.h"
#include "io/read/scratch.h"
#include "io/read/strided.h"

namespace skymill {
namespace {

using hdf5::check;
using hdf5::Handle;

/// Small chunks are handed to threads in groups of about this size.
constexpr Count task_bytes = Count{1} << 19;

std::string describe_corner(const Box& chunk) {
    std::vector<std::string> indices;
    indices.reserve(chunk.size());
    for (const Range& range : chunk) indices.push_back(std::to_string(range.first));
    return joined(indices);
}

}  // namespace

std::vector<Box> Dataset::read(const Box& box, const std::vector<Count>& strides, std::byte* into) const {
    if (box_size(box) == 0) return {};
    if (unwritten_) return {box};
    const Count stored_bytes = box_size(box) * type_.bytes();
    const Scratch scratch(type_.converts_in_place() ? 0 : stored_bytes);
    std::byte* const stored = type_.converts_in_place() ? into : scratch.data();
    std::vector<Box> missing = read_stored({box, strides, stored});
    type_.convert(std::span(stored, stored_bytes), into);
    return missing;
}

std::vector<Box> Dataset::read_stored(const Target& target) const {
    const Box& box = target.box;
    std::vector<Box> missing;
    if (!extents_.empty()) {
        plan_transfer(8 * type_.bytes(), box, Box(box.size()), dense_strides(shape_), box, target.strides)
            .read_with([this](Count offset, std::span<std::byte> part) { read_extents(offset, part); }, 0, target.into);
        return missing;
    }
    try {
        if (index_) missing = read_chunks(target);
        if (!index_) read_through_library(box, target);
    } catch (const Error&) {
        check_not_shrunk();
        throw;
    }
    check_not_shrunk();
    return missing;
}

void Dataset::read_extents(Count offset, std::span<std::byte> into) const {
    Count start = 0;
    for (const Extent& extent : extents_) {
        const Range part = overlap({offset, std::ssize(into)}, {start, extent.bytes.count});
        if (!part.empty())
            extent.file.read_at(extent.bytes.first + part.first - start, into.subspan(part.first - offset, part.count));
        start += extent.bytes.count;
    }
}

std::vector<Box> Dataset::read_chunks(const Target& target) const {
    const std::size_t rank = shape_.size();
    Box grid(rank);
    Count chunk_bytes = type_.bytes();
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const Range range = target.box[axis];
        grid[axis] = between(range.first / chunk_shape_[axis], ceil_div(range.end(), chunk_shape_[axis]));
        chunk_bytes *= chunk_shape_[axis];
    }
    const Count chunks = box_size(grid);
    const Count group = ceil_div(task_bytes, chunk_bytes);

    std::mutex mutex;
    std::vector<Box> missing;
    parallel_for(ceil_div(chunks, group), [&](Count task) {
        Box chunk(rank);
        Box part(rank);
        ChunkIndex::Path path;
        for (Count number = task * group; number < std::min(chunks, (task + 1) * group); ++number) {
            Count rest = number;
            for (std::size_t axis = rank; axis-- > 0; rest /= grid[axis].count) {
                chunk[axis] = {(grid[axis].first + rest % grid[axis].count) * chunk_shape_[axis], chunk_shape_[axis]};
                part[axis] = overlap(chunk[axis], target.box[axis]);
            }
            if (read_chunk(chunk, part, target, path)) continue;
            const std::lock_guard lock(mutex);
            missing.push_back(part);
        }
    });
    return missing;
}

bool Dataset::read_chunk(const Box& chunk, const Box& part, const Target& target, ChunkIndex::Path& path) const {
    const auto entry = index_->find(chunk, path);
    if (!entry) return false;
    const auto damaged = [&](std::string_view cause) {
        fail("{}: the chunk at [{}] is damaged: {}", place_, describe_corner(chunk), cause);
    };
    const Count size = box_size(chunk) * type_.bytes();
    // No filter makes a chunk much larger.
    if (entry->bytes < 0 || entry->bytes > 4 * size + 4096) {
        damaged(fmt::format("it claims {} bytes", entry->bytes));
    }
    if (!decodable_) {
        read_through_library(part, target);
        return true;
    }

    const Transfer transfer =
        plan_transfer(8 * type_.bytes(), part, chunk, dense_strides(chunk_shape_), target.box, target.strides);
    if (filters_.empty() && entry->offset && entry->bytes == size) {
        transfer.read(*file_, *entry->offset, target.into);
        return true;
    }
    const Scratch stored(entry->bytes);
    const unsigned skipped = index_->fetch(chunk, *entry, stored.bytes());
    const bool in_place = part == chunk && transfer.is_one_run();
    const Scratch decoded(in_place ? 0 : size);
    try {
        decode_chunk(filters_, skipped, stored.bytes(),
                     in_place ? std::span(target.into + transfer.to * type_.bytes(), size) : decoded.bytes(),
                     {transfer.from * type_.bytes(), transfer.source_span() * type_.bytes()});
    } catch (const Error& error) {
        damaged(error.what());
    }
    if (!in_place) transfer.copy(decoded.data(), target.into);
    return true;
}

void Dataset::read_through_library(const Box& part, const Target& target) const {
    hdf5::quiet();
    std::vector<hsize_t> start;
    std::vector<hsize_t> count;
    for (const Range& range : part) {
        start.push_back(range.first);
        count.push_back(range.count);
    }
    const Handle stored(H5Dget_space(dataset_), attempt_);
    check(H5Sselect_hyperslab(stored, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr), attempt_);
    const Handle memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr), attempt_);
    const Scratch values(box_size(part) * type_.bytes());
    check(H5Dread(dataset_, type_.handle(), memory, stored, H5P_DEFAULT, values.data()), attempt_);
    plan_transfer(8 * type_.bytes(), part, part, dense_strides(box_shape(part)), target.box, target.strides)
        .copy(values.data(), target.into);
}

void Dataset::check_not_shrunk() const {
    for (const auto& [path, size] : file_sizes_) {
        struct stat status {};
        if (stat(path.c_str(), &status) != 0 || status.st_size >= size) continue;
        fail("{}: the file shrank while being read, from {} bytes to {}", path, size, status.st_size);
    }
}

}  // namespace skymill
