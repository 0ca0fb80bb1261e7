#pragma once

#include <span>

#include "core/box.h"
#include "core/stream_info.h"
#include "core/table.h"

namespace skymill {

/// Where one stream goes. Calls come from one thread at a time.
class StreamSink {
public:
    virtual ~StreamSink() = default;

    /// `values` is the dense array of `box`, which has one range for each of the stream's axes. Rows rise from call to
    /// call; where the run is tiled, they start again for each tile.
    virtual void write(const Box& box, std::span<const std::byte> values) = 0;
};

/// Where the outputs of one recording go: its result file, and any exports beside it.
/// Nothing appears under a final name before `commit`; destroying it before that leaves no file behind.
class OutputSink {
public:
    virtual ~OutputSink() = default;

    /// Adds the dataset `name` to the group `group` ("stats", or "series/x2" for one part of an output). Datasets of
    /// one group give the same coordinates to axes of the same name. The row axis may have `unknown_length`.
    /// The sink belongs to this object.
    virtual StreamSink& add_stream(const std::string& group, const std::string& name, const StreamInfo& info) = 0;

    /// While a pipe is read: rows that have just been found, of a table that is still to come. They follow those of
    /// earlier calls, and their arrays do so along their first axis. Calls are in turn with the streams' writes.
    virtual void add_rows(const std::string& /*group*/, const Table& /*rows*/) {}
    /// The whole table, which replaces any rows that were added to `group`.
    virtual void add_table(const std::string& group, const Table& table) = 0;

    /// Adds `attributes` to the root and puts every file under its final name.
    virtual void commit(const Attributes& attributes) = 0;
};

}  // namespace skymill
