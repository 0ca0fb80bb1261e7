#include "io/read/hdf5/chunk_index.h"

namespace skymill {
namespace {

std::vector<hsize_t> corner_of(const Box& chunk) {
    std::vector<hsize_t> corner;
    corner.reserve(chunk.size());
    for (const Range& range : chunk) corner.push_back(range.first);
    return corner;
}

}  // namespace

ChunkIndex::ChunkIndex(hid_t dataset, const File& file, std::string attempt)
    : dataset_(dataset), file_(file), attempt_(std::move(attempt)) {}

std::optional<ChunkIndex::Entry> ChunkIndex::find(const Box& chunk) const {
    hdf5::quiet();
    const std::vector<hsize_t> corner = corner_of(chunk);
    hsize_t bytes = 0;
    if (H5Dget_chunk_storage_size(dataset_, corner.data(), &bytes) < 0) {
        // That fails alike for damage and for a chunk that was never written. This tells them apart, but slowly.
        unsigned skipped = 0;
        haddr_t address = 0;
        hdf5::check(H5Dget_chunk_info_by_coord(dataset_, corner.data(), &skipped, &address, &bytes), attempt_);
    }
    if (bytes == 0) return std::nullopt;
    return Entry{static_cast<Count>(bytes)};
}

unsigned ChunkIndex::fetch(const Box& chunk, const Entry& entry, std::span<std::byte> into) const {
    if (entry.offset) {
        file_.read_at(*entry.offset, into);
        return entry.skipped;
    }
    std::uint32_t skipped = 0;
    hdf5::check(H5Dread_chunk(dataset_, H5P_DEFAULT, corner_of(chunk).data(), &skipped, into.data()), attempt_);
    return skipped;
}

}  // namespace skymill
