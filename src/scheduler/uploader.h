#pragma once

#include <atomic>
#include <deque>

#include "compute/device.h"
#include "io/read/reader.h"

namespace skymill {

/// Brings part of a recording to the device, block by block, in its stored type. Worker threads read pieces into pinned
/// memory and upload them, ahead of the caller.
class Uploader {
public:
    struct Block {
        Buffer samples;
        /// What `samples` holds, densely, in the recording's indices.
        Box box;
        std::vector<Box> missing;
        std::vector<std::string> warnings;
        /// The pipe ended within or just before this block.
        bool cut_short = false;
        /// When its last sample had been read, by `now()`.
        double arrival = 0;
    };

    /// Starts reading `box` at once. Blocks end at multiples of `block_rows`.
    Uploader(Device& device, Reader& reader, Box box, Count block_rows);
    Uploader(const Uploader&) = delete;
    Uploader& operator=(const Uploader&) = delete;
    ~Uploader();

    /// Lets go of the block before, which later commands of the compute queue must not read, and waits for the next.
    /// The compute queue waits for its upload. Null after the last. Throws what the reader threw.
    const Block* next();
    /// Whether the workers have been given all that there is to read.
    bool all_requested() const { return requested_ >= box_[time_axis].end(); }

private:
    struct Pending;

    void request(Buffer staging);
    void read_piece(Pending& pending, Range rows);
    void read_pipe(Pending& pending, const std::shared_ptr<Pending>& before);

    Device& device_;
    Reader& reader_;
    Box box_;
    Count block_rows_;
    Count row_size_;
    Count piece_rows_;
    Count requested_;
    std::atomic<bool> abandoned_ = false;
    std::deque<std::shared_ptr<Pending>> pending_;
    bool front_taken_ = false;
};

}  // namespace skymill
