#include "scheduler/store.h"

#include "core/thread_pool.h"

namespace skymill {
namespace {

std::array<Count, 3> shape_of(const Box& box) {
    return {box[0].count, box[1].count, box[2].count};
}

Strided densely(const Buffer& buffer, const Box& box) {
    return {{buffer}, box[1].count * box[2].count, box[2].count};
}

/// Calls `move(offset, bytes)` for each stretch of `piece` in the file, with its place in the dense piece. The calls
/// run in parallel, since one thread cannot copy as fast as the page cache can deliver.
void for_each_stretch(const std::vector<Count>& shape, const Box& piece, Count element,
                      const std::function<void(Count, Range)>& move) {
    constexpr Count longest = Count{1} << 20;
    std::vector<std::pair<Count, Range>> stretches;
    Count filled = 0;
    for_each_run(shape, piece, [&](Count offset, Count count) {
        for (Count done = 0; done < count * element; done += longest) {
            stretches.emplace_back(offset * element + done,
                                   Range{filled + done, std::min(longest, count * element - done)});
        }
        filled += count * element;
    });
    parallel_for(std::ssize(stretches), [&](Count i) { move(stretches[i].first, stretches[i].second); });
}

}  // namespace

Store::Store(Device& device, const Graph::Stream& stream)
    : device_(device),
      stream_(stream),
      element_(element_bytes(stream.info.element)),
      buffer_(device.allocate(stream.rows * stream.info.row_bytes())) {}

Store::Store(Device& device, const Graph::Stream& stream, Downloader& downloader, const std::string& folder)
    : device_(device),
      stream_(stream),
      element_(element_bytes(stream.info.element)),
      downloader_(&downloader),
      file_(std::make_shared<File>(File::anonymous(folder))) {}

Strided Store::Placement::view_of(const Box& piece) const {
    const Count offset = (piece[0].first - box[0].first) * in_view.outer +
                         (piece[1].first - box[1].first) * in_view.middle + piece[2].first - box[2].first;
    return {in_view.start + offset, in_view.outer, in_view.middle};
}

Store::Placement Store::place(const View& view, const Tile& tile) const {
    const bool tiled = stream_.info.has(tile.axis);
    const auto [outer, length, inner] = stream_.info.split(tile.axis);
    const Range columns = tiled ? Range{tile.range.first * inner, tile.range.count * inner} : Range{0, inner};
    if (stream_.layout == Layout::frames) {
        return {{stream_.rows, outer, length * inner},
                {view.rows, {0, outer}, columns},
                {view.data, view.pitch, columns.count}};
    }
    return {{outer, length * inner, stream_.rows},
            {{0, outer}, columns, view.rows},
            {view.data, columns.count * view.pitch, view.pitch}};
}

Strided Store::resident(const Placement& placement) const {
    const auto& [shape, box, in_view] = placement;
    return {
        {buffer_, (box[0].first * shape[1] + box[1].first) * shape[2] + box[2].first}, shape[1] * shape[2], shape[2]};
}

void Store::save(const View& view, const Tile& tile) {
    const Placement placement = place(view, tile);
    if (!file_) return copy_box(device_, element_, placement.in_view, resident(placement), shape_of(placement.box));

    const Buffer dense = device_.allocate(downloader_->piece_bytes());
    for (const Box& piece : split_box(placement.box, downloader_->piece_bytes() / element_)) {
        copy_box(device_, element_, placement.view_of(piece), densely(dense, piece), shape_of(piece));
        const auto write = [file = file_, shape = placement.shape, piece,
                            size = element_](std::span<const std::byte> bytes) {
            for_each_stretch(shape, piece, size, [&](Count offset, Range part) {
                file->write_at(offset, bytes.subspan(part.first, part.count));
            });
        };
        downloader_->fetch(dense, {0, box_size(piece) * element_}, write);
    }
}

void Store::load(const View& view, const Tile& tile) {
    const Placement placement = place(view, tile);
    if (!file_) return copy_box(device_, element_, resident(placement), placement.in_view, shape_of(placement.box));

    const Buffer dense = device_.allocate(downloader_->piece_bytes());
    for (const Box& piece : split_box(placement.box, downloader_->piece_bytes() / element_)) {
        const auto pinned = device_.upload_blocks().take(downloader_->piece_bytes());
        for_each_stretch(placement.shape, piece, element_, [&](Count offset, Range part) {
            file_->read_at(offset, pinned->bytes.subspan(part.first, part.count));
        });
        pinned->last_use = device_.compute_queue().write(dense, 0, pinned->bytes.first(box_size(piece) * element_));
        copy_box(device_, element_, densely(dense, piece), placement.view_of(piece), shape_of(piece));
    }
}

}  // namespace skymill
