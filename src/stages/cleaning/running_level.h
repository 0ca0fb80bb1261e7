#pragma once

#include <bit>
#include <cstdint>
#include "stages/graph.h"

namespace skymill {

/// A running window made of whole chunks: one, and `reach` on each side.
struct ChunkWindow {
    Count chunk = 16;  ///< A power of two, in rows.
    Count reach = 2;

    /// About `rows` long, with chunks of at least 16 rows, and at least five of them.
    static ChunkWindow of(Count rows);
    int log_chunk() const { return std::countr_zero(static_cast<std::uint64_t>(chunk)); }
    Count chunks() const { return 2 * reach + 1; }
    Count rows() const { return chunk * chunks(); }
};

struct LevelRequest {
    ChunkWindow window;
    /// Whether outliers are left out of the level, as they always are of the scale. That biases it on skewed noise.
    bool clip_level = true;
    /// Whether an exact zero stands for a missing sample.
    bool zero_is_missing = false;
    /// For each entry of the last axis, if not empty: how many rows at the stream's end to leave out.
    std::vector<int> spoilt_rows;
};

/// Streams in frames with a row for each chunk, the input's other axes, and a last axis of statistics.
struct RunningLevel {
    ChunkWindow window;
    /// Level and scale: the running medians of each chunk's mean and clipped standard deviation. Both are NaN where
    /// the window has nothing but constant or missing samples.
    StreamId running{};
    /// Each chunk's mean and standard deviation (NaN if it is constant or nearly empty), its count of finite samples,
    /// and 1 unless it is wholly missing. It has `reach` empty rows at each end.
    StreamId chunks{};
};

/// Two passes over the samples and a sort of a few chunks' figures, in place of a sort of the samples.
RunningLevel add_running_level(Graph& graph, StreamId input, const LevelRequest& request);

}  // namespace skymill
