#pragma once

#include "stages/graph.h"

namespace skymill {

/// A value for each stream and each node of a graph.
template <typename Item>
struct PerGraph {
    std::vector<Item> streams;
    std::vector<Item> nodes;

    explicit PerGraph(const Graph& graph) : streams(graph.stream_count()), nodes(graph.nodes().size()) {}

    Item& operator[](StreamId id) { return streams[static_cast<int>(id)]; }
    const Item& operator[](StreamId id) const { return streams[static_cast<int>(id)]; }
};

/// The rows of every stream, and the rows of work of every node, where the recording has `recording_rows`.
PerGraph<Count> count_rows(const Graph& graph, Count recording_rows);

/// The rows of `input`, which has `total`, that the rows of work `work` read.
Range rows_read(const Contract& contract, const Contract::Input& input, Range work, Count total);

/// Given the rows wanted of some streams and nodes, adds those that they need of the `nodes` before them and of their
/// inputs. Work is widened to whole granules.
void propagate_demand(const Graph& graph, const PerGraph<Count>& totals, const std::vector<int>& nodes,
                      PerGraph<Range>& wanted);

/// The smallest span of the recording that holds all that is `wanted` of sources.
Range recording_span(const Graph& graph, const PerGraph<Range>& wanted);

}  // namespace skymill
