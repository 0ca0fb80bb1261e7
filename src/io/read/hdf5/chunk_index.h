#pragma once

#include <optional>

#include "core/box.h"
#include "core/file.h"
#include "io/hdf5.h"

namespace skymill {

/// Finds the stored chunks of a dataset. Safe from several threads at once.
///
/// HDF5 1.10 tells where a chunk lies only by walking the whole index, and otherwise reads it under its one lock. So
/// the index that the library writes by default, a version 1 B-tree, is searched here; the others are left to it.
class ChunkIndex {
public:
    struct Entry {
        Count bytes = 0;
        /// In the file; unknown where only the library can find it.
        std::optional<Count> offset;
        /// A bit for each filter that this chunk did not go through.
        unsigned skipped = 0;
    };

    struct Node {
        Count address = -1;
        int level = 0;
        /// For each child: its size and filter mask, the corner of its first chunk, a zero, and its address.
        std::vector<std::uint64_t> words;
    };
    /// The nodes that one thread's last search went through, root first. The next search mostly needs the same.
    using Path = std::vector<Node>;

    /// `file` holds `dataset`, and both outlive this object. `attempt` starts each message.
    ChunkIndex(hid_t dataset, const File& file, std::string attempt);

    /// Nothing if the chunk was never written.
    std::optional<Entry> find(const Box& chunk, Path& path) const;
    /// Reads the `entry.bytes` stored bytes, and returns the filters that were skipped.
    unsigned fetch(const Box& chunk, const Entry& entry, std::span<std::byte> into) const;

private:
    std::optional<Count> find_root() const;
    Node read_node(Count address, Count entry_words) const;
    std::optional<Entry> search_tree(Count root, const std::vector<hsize_t>& corner, Path& path) const;
    Count checked_address(std::uint64_t address) const;

    hid_t dataset_;
    const File& file_;
    Count file_size_;
    std::string attempt_;
    std::optional<Count> root_;
};

}  // namespace skymill
