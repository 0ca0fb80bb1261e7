#include "planner/pass.h"

#include <cmath>

namespace skymill {
namespace {

/// The decimation of a stream whose rows do not follow the recording.
constexpr double timeless = 1e18;
/// Sizes are clipped here, far beyond any memory, so that sums of them cannot overflow.
constexpr double too_many_bytes = 0x1p54;

Count bytes_of(Count rows, Count row_bytes) {
    return static_cast<Count>(std::min(static_cast<double>(rows) * static_cast<double>(row_bytes), too_many_bytes));
}

double work_decimation(const Graph& graph, const Contract& contract) {
    for (const auto& input : contract.inputs) {
        if (input.window.is_whole()) continue;
        return decimation_of(graph, input.stream) * static_cast<double>(input.window.step) /
               static_cast<double>(contract.granule);
    }
    return timeless;
}

/// Sizes the buffers of a pass. Row r of a stream can be made once the reading has reached row
/// `delay + r * decimation` of the recording. A buffer must hold each row from then until the last operator that reads
/// it can run. With that much room in every buffer, the pass cannot stall.
class Sizer {
public:
    Sizer(const Graph& graph, Pass& pass) : graph_(graph), pass_(pass), tile_(pass.tile(0)) {}

    void run() {
        pass_.buffer_sizes.clear();
        pass_.memory = pass_.largest_buffer = 0;
        for (const StreamId id : pass_.sources) {
            add_stream(id, raw_block_rows(graph_, pass_), static_cast<double>(graph_.stream(id).box[time_axis].first));
        }
        for (const StreamId id : pass_.loads) {
            add_stream(id, static_cast<Count>(std::ceil(static_cast<double>(pass_.block) / decimation_of(graph_, id))),
                       0.0);
        }
        for (const int index : pass_.nodes) add_node(index);

        for (auto& [id, size] : pass_.buffer_sizes) {
            const Graph::Stream& stream = graph_.stream(id);
            const Count history = size.capacity - size.block_rows;
            // A history under a sixteenth of the block is cheap enough to move every time, and gets no slack.
            if (history * 16 > size.block_rows) size.capacity += round_up(pass_.slack * history, size.block_rows);
            size.capacity = std::min(size.capacity, stream.rows);
            const Count rows = stream.layout == Layout::series ? series_pitch(size.capacity) : size.capacity;
            add_buffer(bytes_of(rows, cut_to_tile(stream.info, tile_).row_bytes()));
        }
        if (pass_.sources.empty()) return;
        Box row = reading_box(graph_, pass_, tile_);
        // Eight rows are a whole number of bytes, however few bits a sample has.
        row[time_axis].count = 8;
        const Count staged =
            bytes_of(raw_block_rows(graph_, pass_), graph_.recording().samples.bytes(box_size(row))) / 8;
        for (int i = 0; i < staged_blocks; ++i) add_buffer(staged);
    }

private:
    void add_buffer(Count bytes) {
        pass_.memory += bytes;
        pass_.largest_buffer = std::max(pass_.largest_buffer, bytes);
    }

    void add_stream(StreamId id, Count block_rows, double delay) {
        block_rows = std::clamp<Count>(block_rows, 1, graph_.stream(id).rows);
        pass_.buffer_sizes[id] = {block_rows, block_rows};
        delays_[id] = delay;
    }

    double delay_of(const Contract& contract) const {
        std::optional<double> delay;
        for (const auto& [id, window, layout] : contract.inputs) {
            if (window.is_whole() && !graph_.is_source(id)) continue;
            const Count last = window.is_whole() ? graph_.stream(id).rows - 1 : window.offset + window.length - 1;
            const double own = delays_.at(id) + static_cast<double>(last) * decimation_of(graph_, id);
            delay = std::max(own, delay.value_or(own));
        }
        return delay.value_or(0);
    }

    void add_node(int index) {
        const Graph::Node& node = graph_.nodes()[index];
        const Contract& contract = node.contract;
        const double delay = delay_of(contract);
        std::optional<Count> granules;
        Extent extent;
        for (const auto& [id, window, layout] : contract.inputs) {
            extent.inputs.push_back(cut_to_tile(graph_.info(id), tile_));
            Pass::BufferSize& size = pass_.buffer_sizes.at(id);
            if (window.is_whole()) {
                size.capacity = graph_.stream(id).rows;
                continue;
            }
            const double lag = std::ceil((delay - delays_.at(id)) / decimation_of(graph_, id) - 1e-6);
            const Count history = std::max(static_cast<Count>(lag) - window.offset, window.length - 1);
            size.capacity = std::max(size.capacity, size.block_rows + history);
            granules = std::min(ceil_div(size.block_rows, window.step), granules.value_or(unknown_length));
        }

        const Count total = node.work_rows([this](StreamId id) { return graph_.stream(id).rows; });
        extent.rows = pass_.call_rows[index] = std::min(granules.value_or(1) * contract.granule, total);
        const double gathering = static_cast<double>(contract.rows_per_output - 1) * work_decimation(graph_, contract);
        for (const StreamId id : node.outputs) {
            extent.outputs.push_back(cut_to_tile(graph_.info(id), tile_));
            add_stream(id, ceil_div(extent.rows, contract.rows_per_output), granules ? delay + gathering : 0);
        }
        if (!contract.inputs.empty()) pass_.memory += node.op->scratch_bytes(extent);
    }

    const Graph& graph_;
    Pass& pass_;
    Tile tile_;
    std::map<StreamId, double> delays_;
};

}  // namespace

StreamInfo cut_to_tile(const StreamInfo& info, const Tile& tile) {
    StreamInfo cut = info;
    if (info.has(tile.axis) && !info.is_row_axis(tile.axis))
        cut.axis(tile.axis) = info.axis(tile.axis).sliced(tile.range);
    return cut;
}

Box source_box(const Graph& graph, StreamId source, const Tile& tile) {
    Box box = graph.stream(source).box;
    if (const int axis = graph.info(source).find(tile.axis); axis > time_axis) {
        box[axis] = {box[axis].first + tile.range.first, tile.range.count};
    }
    return box;
}

Box reading_box(const Graph& graph, const Pass& pass, const Tile& tile) {
    Box all(graph.recording().axes.size());
    for (const StreamId source : pass.sources) {
        const Box box = source_box(graph, source, tile);
        for (std::size_t i = 0; i < all.size(); ++i) all[i] = hull(all[i], box[i]);
    }
    return all;
}

Count raw_block_rows(const Graph& graph, const Pass& pass) {
    return round_up(pass.block, graph.recording().samples.bits() % 8 == 0 ? 1 : 8);
}

double decimation_of(const Graph& graph, StreamId id) {
    const Graph::Node* node = graph.producer(id);
    if (node == nullptr) return 1;
    if (!graph.info(id).streamed) return timeless;
    return work_decimation(graph, node->contract) * static_cast<double>(node->contract.rows_per_output);
}

void size_pass(const Graph& graph, Pass& pass) {
    Sizer(graph, pass).run();
}

}  // namespace skymill
