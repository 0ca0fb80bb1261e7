#pragma once

#include <hdf5.h>

#include <exception>
#include <set>
#include <vector>

#include "core/file.h"

namespace skymill::hdf5 {

/// The bytes of one new file, as HDF5 sees them. A write that fails is kept in memory, as are all after it.
///
/// A live file stays valid at every moment. New space is written at once, since nothing points to it yet. Changes to
/// the structure that is already on the disk are held back until `settle`, which makes them in an order in which no
/// pointer comes before what it points to.
class Storage {
public:
    Storage(const File& file, bool live) : file_(file), live_(live) {}

    const File& file() const { return file_; }
    bool is_live() const { return live_; }

    void write(H5FD_mem_t kind, Count offset, std::span<const std::byte> bytes);
    void read(Count offset, std::span<std::byte> into) const;
    /// Gives the file the length that HDF5 has allocated, but never cuts what a live file's structure points to.
    void fit_to_allocation();
    /// Call it when HDF5 has written all that it holds.
    void settle();
    void throw_if_failed() const;

    /// In order, with small gaps bridged. Empty for a live file.
    std::vector<Range> written_parts() const;

    /// The end of the space that HDF5 uses.
    Count allocated = 0;

private:
    struct Unwritten {
        int turn = 0;
        Count offset = 0;
        std::vector<std::byte> bytes;
    };

    template <typename Action>
    void unless_failed(Action action);

    const File& file_;
    bool live_;
    /// The length of a live file when it was last settled.
    Count settled_ = 0;
    /// Where the blocks of a live file's structure begin.
    std::set<Count> structure_offsets_;
    std::exception_ptr failure_;
    std::vector<Unwritten> unwritten_;
    std::vector<Range> written_;
};

}  // namespace skymill::hdf5
