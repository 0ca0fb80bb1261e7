#include "scheduler/stream_buffer.h"

#include "compute/copies.h"

namespace skymill {

StreamBuffer::StreamBuffer(Device& device, const Graph::Stream& stream, const Tile& tile, Count capacity)
    : device_(device),
      info_(cut_to_tile(stream.info, tile)),
      layout_(stream.layout),
      capacity_(capacity),
      pitch_(layout_ == Layout::series ? series_pitch(capacity) : info_.row_size()),
      buffer_(device.allocate((layout_ == Layout::series ? pitch_ : capacity) * info_.row_bytes())) {}

Range StreamBuffer::extend(Count new_end, Count needed) {
    if (new_end - held_.first > capacity_) {
        const Range kept = between(std::clamp(needed, held_.first, held_.end()), held_.end());
        const Count dropped = kept.first - held_.first;
        const Count element = element_bytes(info_.element);
        if (layout_ == Layout::series) {
            move_to_front(device_, element, buffer_, info_.row_size(), pitch_, {dropped, kept.count});
        } else {
            move_to_front(device_, element, buffer_, 1, 0, {dropped * pitch_, kept.count * pitch_});
        }
        held_ = kept;
    }
    const Range added = between(held_.end(), new_end);
    held_.count += added.count;
    return added;
}

View StreamBuffer::view(Range rows, Count total_rows) const {
    const Count row = rows.empty() ? 0 : rows.first - held_.first;
    return {{buffer_, layout_ == Layout::series ? row : row * pitch_}, pitch_, rows, total_rows, &info_};
}

}  // namespace skymill
