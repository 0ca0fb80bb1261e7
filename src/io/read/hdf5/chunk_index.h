#pragma once

#include <optional>

#include "core/box.h"
#include "core/file.h"
#include "io/hdf5.h"

namespace skymill {

/// Finds the stored chunks of a dataset. Safe from several threads at once.
class ChunkIndex {
public:
    struct Entry {
        Count bytes = 0;
        /// In the file; unknown where only the library can find it.
        std::optional<Count> offset;
        /// A bit for each filter that this chunk did not go through.
        unsigned skipped = 0;
    };

    /// `file` holds `dataset`, and both outlive this object. `attempt` starts each message.
    ChunkIndex(hid_t dataset, const File& file, std::string attempt);

    /// Nothing if the chunk was never written.
    std::optional<Entry> find(const Box& chunk) const;
    /// Reads the `entry.bytes` stored bytes, and returns the filters that were skipped.
    unsigned fetch(const Box& chunk, const Entry& entry, std::span<std::byte> into) const;

private:
    hid_t dataset_;
    const File& file_;
    std::string attempt_;
};

}  // namespace skymill
