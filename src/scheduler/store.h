#pragma once

#include "compute/copies.h"
#include "core/file.h"
#include "scheduler/downloader.h"
#include "stages/graph.h"

namespace skymill {

/// A whole stream, kept from one pass to a later one in its own layout. It may be saved and loaded in different tiles.
class Store {
public:
    /// Keeps the stream on the device.
    Store(Device& device, const Graph::Stream& stream);
    /// Keeps the stream in a nameless file in `folder`.
    Store(Device& device, const Graph::Stream& stream, Downloader& downloader, const std::string& folder);

    void save(const View& view, const Tile& tile);
    /// The downloader must have drained since the last `save`.
    void load(const View& view, const Tile& tile);

private:
    /// The stream as an array of three dimensions, the view's box in it, and where the view keeps that box.
    struct Placement {
        std::vector<Count> shape;
        Box box;
        Strided in_view;

        Strided view_of(const Box& piece) const;
    };

    Placement place(const View& view, const Tile& tile) const;
    Strided resident(const Placement& placement) const;

    Device& device_;
    const Graph::Stream& stream_;
    Count element_;
    Buffer buffer_;
    Downloader* downloader_ = nullptr;
    std::shared_ptr<File> file_;
};

}  // namespace skymill
