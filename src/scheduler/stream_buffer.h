#pragma once

#include "planner/pass.h"

namespace skymill {

/// The rows of one stream that are on the device: a window that slides forward as rows are added.
class StreamBuffer {
public:
    StreamBuffer(Device& device, const Graph::Stream& stream, const Tile& tile, Count capacity);

    /// Forgets all rows; the next to be added is `first`.
    void restart(Count first) { held_ = {first, 0}; }
    /// The row that is to be added next.
    Count end() const { return held_.end(); }
    /// The furthest that `end` can move while the rows from `needed` on are kept.
    Count reach(Count needed) const { return std::clamp(needed, held_.first, held_.end()) + capacity_; }
    /// Makes room for the rows up to `new_end`, within `reach(needed)`, and returns them.
    Range extend(Count new_end, Count needed);

    View view(Range rows, Count total_rows) const;

private:
    Device& device_;
    StreamInfo info_;
    Layout layout_;
    Count capacity_;
    Count pitch_;
    Buffer buffer_;
    Range held_;
};

}  // namespace skymill
