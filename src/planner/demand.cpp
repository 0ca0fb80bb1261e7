#include "planner/demand.h"

namespace skymill {

PerGraph<Count> count_rows(const Graph& graph, Count recording_rows) {
    PerGraph<Count> rows(graph);
    for (int id = 0; id < graph.stream_count(); ++id) {
        const Box& box = graph.stream(StreamId{id}).box;
        if (!box.empty()) rows.streams[id] = overlap(box[time_axis], {0, recording_rows}).count;
    }
    for (std::size_t i = 0; i < graph.nodes().size(); ++i) {
        const Graph::Node& node = graph.nodes()[i];
        rows.nodes[i] = node.work_rows([&](StreamId id) { return rows[id]; });
        for (const StreamId id : node.outputs) {
            rows[id] = graph.info(id).streamed ? rows.nodes[i] / node.contract.rows_per_output : 1;
        }
    }
    return rows;
}

Range rows_read(const Contract& contract, const Contract::Input& input, Range work, Count total) {
    if (work.empty()) return {};
    if (input.window.is_whole()) return {0, total};
    const auto start = [&](Count row) { return input.window.offset + row / contract.granule * input.window.step; };
    return overlap(between(start(work.first), start(work.end() - 1) + input.window.length), {0, total});
}

void propagate_demand(const Graph& graph, const PerGraph<Count>& totals, const std::vector<int>& nodes,
                      PerGraph<Range>& wanted) {
    for (auto index = nodes.rbegin(); index != nodes.rend(); ++index) {
        const Graph::Node& node = graph.nodes()[*index];
        const Contract& contract = node.contract;
        const Range all{0, totals.nodes[*index]};
        Range& work = wanted.nodes[*index];
        for (const StreamId id : node.outputs) {
            if (wanted[id].empty()) continue;
            const Range rows{wanted[id].first * contract.rows_per_output, wanted[id].count * contract.rows_per_output};
            work = hull(work, graph.info(id).streamed ? rows : all);
        }
        work = overlap(work, all);
        if (work.empty()) continue;
        work =
            overlap(between(work.first - work.first % contract.granule, round_up(work.end(), contract.granule)), all);
        for (const auto& input : contract.inputs) {
            wanted[input.stream] = hull(wanted[input.stream], rows_read(contract, input, work, totals[input.stream]));
        }
    }
}

Range recording_span(const Graph& graph, const PerGraph<Range>& wanted) {
    Range span;
    for (int id = 0; id < graph.stream_count(); ++id) {
        const Box& box = graph.stream(StreamId{id}).box;
        const Range rows = wanted.streams[id];
        if (!box.empty()) span = hull(span, {box[time_axis].first + rows.first, rows.count});
    }
    return span;
}

}  // namespace skymill
