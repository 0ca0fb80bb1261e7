#include "scheduler/pass_runner.h"

namespace skymill {

PassRunner::PassRunner(Device& device, Downloads& downloads, const Graph& graph, const Pass& pass, Tile tile,
                       const PerGraph<Count>& totals, Buffer overflow, Listener listener, Announcer announce)
    : device_(device),
      downloads_(downloads),
      graph_(graph),
      pass_(pass),
      tile_(std::move(tile)),
      totals_(totals),
      overflow_(std::move(overflow)),
      listener_(std::move(listener)),
      announce_(std::move(announce)),
      traversal_(graph) {
    for (const auto& [id, size] : pass.buffer_sizes)
        buffers_.try_emplace(id, device, graph.stream(id), tile_, size.capacity);
    for (const int index : pass.nodes) {
        for (const auto& input : graph.nodes()[index].contract.inputs) readers_.insert({input.stream, {index, &input}});
        Work work = work_for(index, {});
        device_.compute_queue().label_commands(graph.nodes()[index].stage, 0);
        graph.nodes()[index].op->start(work);
    }
}

void PassRunner::begin(const Traversal& traversal, bool last) {
    traversal_ = traversal;
    last_traversal_ = last;
    for (auto& [id, buffer] : buffers_) buffer.restart(traversal[id].first);
    for (const int index : pass_.nodes) {
        const Graph::Node& node = graph_.nodes()[index];
        const Count first = progress_[index].next_row = traversal.nodes[index].first;
        for (const StreamId id : node.outputs) {
            buffers_.at(id).restart(graph_.info(id).streamed ? first / node.contract.rows_per_output : 0);
        }
    }
}

View PassRunner::push(StreamId id, Count rows) {
    StreamBuffer& buffer = buffers_.at(id);
    const Count needed = first_needed(id);
    return buffer.view(buffer.extend(std::min(buffer.end() + rows, buffer.reach(needed)), needed), totals_[id]);
}

Work PassRunner::work_for(int index, Range rows) const {
    const Graph::Node& node = graph_.nodes()[index];
    const Count per_output = node.contract.rows_per_output;
    Work work{device_, downloads_, rows, {}, {}, tile_, {overflow_, index}, announce_};
    for (const auto& input : node.contract.inputs) {
        const Count total = totals_[input.stream];
        work.inputs.push_back(buffers_.at(input.stream).view(rows_read(node.contract, input, rows, total), total));
    }
    for (const StreamId id : node.outputs) {
        const Range made =
            graph_.info(id).streamed ? between(rows.first / per_output, rows.end() / per_output) : Range{0, 1};
        work.outputs.push_back(buffers_.at(id).view(made, totals_[id]));
    }
    return work;
}

Count PassRunner::first_needed(StreamId id) const {
    Count first = unknown_length;
    for (auto [reader, end] = readers_.equal_range(id); reader != end; ++reader) {
        const auto [index, input] = reader->second;
        const Range left = between(progress_.at(index).next_row, traversal_.nodes[index].end());
        if (left.empty()) continue;
        first = std::min(first, rows_read(graph_.nodes()[index].contract, *input, left, totals_[id]).first);
    }
    return first;
}

Count PassRunner::runnable_end(int index) const {
    const Graph::Node& node = graph_.nodes()[index];
    const Contract& contract = node.contract;
    const Count next = progress_.at(index).next_row;
    Count end = next + pass_.call_rows.at(index);
    for (const auto& [id, window, layout] : contract.inputs) {
        if (lacking(id).empty()) continue;
        if (window.is_whole()) return next;
        end = std::min(
            end, whole_windows(buffers_.at(id).end() - window.offset, window.length, window.step) * contract.granule);
    }
    for (const StreamId id : node.outputs) {
        if (!graph_.info(id).streamed) continue;
        end = std::min(end, (buffers_.at(id).reach(first_needed(id)) + 1) * contract.rows_per_output - 1);
    }
    const Count last = traversal_.nodes[index].end();
    return end >= last ? last : end - end % contract.granule;
}

void PassRunner::process(int index, Range rows) {
    const Graph::Node& node = graph_.nodes()[index];
    device_.compute_queue().label_commands(node.stage, 0);
    for (const StreamId id : node.outputs) {
        if (graph_.info(id).streamed)
            buffers_.at(id).extend(rows.end() / node.contract.rows_per_output, first_needed(id));
    }
    Work work = work_for(index, rows);
    Count bytes = 0;
    for (const auto* views : {&work.inputs, &work.outputs}) {
        for (const View& view : *views) bytes += view.rows.count * view.info->row_bytes();
    }
    device_.compute_queue().label_commands(node.stage, bytes);
    node.op->process(work);
    progress_[index].next_row = rows.end();
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        if (work.outputs[i].info->streamed && !work.outputs[i].rows.empty())
            listener_(node.outputs[i], work.outputs[i]);
    }
}

void PassRunner::finish(int index) {
    const Graph::Node& node = graph_.nodes()[index];
    Work work = work_for(index, {});
    device_.compute_queue().label_commands(node.stage, 0);
    node.op->finish(work);
    progress_[index].finished = true;
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        if (work.outputs[i].info->streamed) continue;
        buffers_.at(node.outputs[i]).extend(1, 0);
        listener_(node.outputs[i], work.outputs[i]);
    }
}

bool PassRunner::advance() {
    bool moved = false;
    for (const int index : pass_.nodes) {
        const Progress& progress = progress_[index];
        if (progress.finished) continue;
        if (const Range rows = between(progress.next_row, runnable_end(index)); !rows.empty()) {
            process(index, rows);
            moved = true;
        }
        if (last_traversal_ && progress.next_row >= traversal_.nodes[index].end()) {
            finish(index);
            moved = true;
        }
    }
    return moved;
}

bool PassRunner::done() const {
    return std::ranges::all_of(progress_, [this](const auto& entry) {
        return last_traversal_ ? entry.second.finished : entry.second.next_row >= traversal_.nodes[entry.first].end();
    });
}

}  // namespace skymill
