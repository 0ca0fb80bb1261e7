#include "scheduler/store.h"

#include "core/file.h"
#include "core/host_memory.h"
#include "core/thread_pool.h"

namespace skymill {
namespace {

std::array<Count, 3> shape_of(const Box& box) {
    return {box[0].count, box[1].count, box[2].count};
}

Strided densely(const Buffer& buffer, const Box& box) {
    return {{buffer}, box[1].count * box[2].count, box[2].count};
}

/// Calls `move(offset, bytes)` for each stretch of `piece` on its shelf, with its place in the dense piece. The calls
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

class Store::Shelf {
public:
    explicit Shelf(Count bytes) : pages_(std::in_place, bytes) {}
    explicit Shelf(File file) : file_(std::move(file)) {}

    void write(Count offset, std::span<const std::byte> bytes) const {
        if (file_) file_->write_at(offset, bytes);
        if (pages_) std::ranges::copy(bytes, pages_->bytes().begin() + offset);
    }
    void read(Count offset, std::span<std::byte> into) const {
        if (file_) file_->read_at(offset, into);
        if (pages_) std::ranges::copy(pages_->bytes().subspan(offset, into.size()), into.begin());
    }

private:
    std::optional<HostPages> pages_;
    std::optional<File> file_;
};

Store::Store(Device& device, const Graph::Stream& stream, Place place, Downloader& downloader,
             const std::string& folder)
    : device_(device),
      stream_(stream),
      element_(element_bytes(stream.info.element)),
      piece_bytes_(downloader.piece_bytes()),
      downloader_(downloader) {
    const Count bytes = stream.rows * stream.info.row_bytes();
    if (place == Place::device) buffer_ = device.allocate(bytes);
    if (place == Place::host) shelf_ = std::make_shared<Shelf>(bytes);
    if (place == Place::file) shelf_ = std::make_shared<Shelf>(File::anonymous(folder));
}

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
    if (!shelf_) return copy_box(device_, element_, placement.in_view, resident(placement), shape_of(placement.box));

    const Buffer dense = device_.allocate(piece_bytes_);
    for (const Box& piece : split_box(placement.box, piece_bytes_ / element_)) {
        copy_box(device_, element_, placement.view_of(piece), densely(dense, piece), shape_of(piece));
        const auto write = [shelf = shelf_, shape = placement.shape, piece,
                            size = element_](std::span<const std::byte> bytes) {
            for_each_stretch(shape, piece, size, [&](Count offset, Range part) {
                shelf->write(offset, bytes.subspan(part.first, part.count));
            });
        };
        downloader_.fetch(dense, {0, box_size(piece) * element_}, write);
    }
}

void Store::load(const View& view, const Tile& tile) {
    const Placement placement = place(view, tile);
    if (!shelf_) return copy_box(device_, element_, resident(placement), placement.in_view, shape_of(placement.box));

    if (fetching_.valid()) {
        fetching_.get();
        if (placement.box == fetched_box_)
            return copy_box(device_, element_, densely(fetched_, fetched_box_), placement.in_view,
                            shape_of(fetched_box_));
    }
    const Buffer dense = device_.allocate(piece_bytes_);
    for (const Box& piece : split_box(placement.box, piece_bytes_ / element_)) {
        upload(device_.compute_queue(), placement.shape, piece, dense, 0);
        copy_box(device_, element_, densely(dense, piece), placement.view_of(piece), shape_of(piece));
    }
}

void Store::prefetch(const std::optional<Tile>& tile) {
    fetching_ = {};
    if (!shelf_ || !tile) {
        fetched_ = {};
        return;
    }
    const Placement placement = place({.rows = {0, stream_.rows}}, *tile);
    fetched_box_ = placement.box;
    if (fetched_.bytes < box_size(fetched_box_) * element_)
        fetched_ = device_.allocate(box_size(fetched_box_) * element_);
    // The buffer is free once the compute queue has done what it was given so far.
    fetching_ = std::async(std::launch::async, [this, placement, free = device_.compute_queue().marker()] {
        wait_for(free);
        const std::vector<Box> pieces = split_box(placement.box, piece_bytes_ / element_);
        std::vector<Count> offsets{0};
        for (const Box& piece : pieces) offsets.push_back(offsets.back() + box_size(piece));
        parallel_for(std::ssize(pieces), [&](Count i) {
            wait_for(upload(device_.upload_queue(), placement.shape, pieces[i], fetched_, offsets[i]));
        });
    });
}

Event Store::upload(Queue& queue, const std::vector<Count>& shape, const Box& piece, const Buffer& to,
                    Count offset) const {
    const auto pinned = device_.upload_blocks().take(piece_bytes_);
    for_each_stretch(shape, piece, element_, [&](Count from, Range part) {
        shelf_->read(from, pinned->bytes.subspan(part.first, part.count));
    });
    return pinned->last_use = queue.write(to, offset * element_, pinned->bytes.first(box_size(piece) * element_));
}

}  // namespace skymill
