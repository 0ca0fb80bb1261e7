#include "scheduler/traversals.h"

namespace skymill {
namespace {

Traversal whole_traversal(const Plan& plan, const Pass& pass, const PerGraph<Count>& totals) {
    Traversal traversal(plan.graph());
    for (const int index : pass.table_nodes) traversal.nodes[index] = {0, totals.nodes[index]};
    std::vector<StreamId> streams = pass.stores;
    for (const auto& entry : pass.counted) streams.push_back(entry.first);
    for (const int index : pass.products) streams.push_back(std::get<StreamId>(plan.wiring.products[index].id));
    for (const StreamId id : streams) traversal[id] = {0, totals[id]};
    propagate_demand(plan.graph(), totals, pass.nodes, traversal);
    return traversal;
}

bool lies_before(const Traversal& first, const Traversal& second) {
    const auto before = [](Range a, Range b) { return a.empty() || b.empty() || a.end() <= b.first; };
    return std::ranges::equal(first.nodes, second.nodes, before) &&
           std::ranges::equal(first.streams, second.streams, before);
}

/// Joins traversals until no node gets a row twice or out of order.
std::vector<Traversal> in_order(const Graph& graph, const Pass& pass, const PerGraph<Count>& totals,
                                std::vector<Traversal> traversals) {
    std::ranges::stable_sort(traversals, {},
                             [&](const Traversal& traversal) { return recording_span(graph, traversal).first; });
    std::vector<Traversal> ordered;
    for (Traversal& traversal : traversals) {
        while (
            !std::ranges::all_of(ordered, [&](const Traversal& earlier) { return lies_before(earlier, traversal); })) {
            std::ranges::transform(traversal.nodes, ordered.back().nodes, traversal.nodes.begin(), hull);
            propagate_demand(graph, totals, pass.nodes, traversal);
            ordered.pop_back();
        }
        ordered.push_back(std::move(traversal));
    }
    return ordered;
}

}  // namespace

std::vector<Traversal> traversals_of(const Plan& plan, const Pass& pass, const PerGraph<Count>& totals) {
    const Graph& graph = plan.graph();
    if (!pass.products.empty() || !pass.stores.empty()) return {whole_traversal(plan, pass, totals)};
    std::vector<Traversal> traversals;
    for (const int index : pass.table_nodes) {
        const auto wanted = graph.nodes()[index].op->wanted_rows();
        if (!wanted) return {whole_traversal(plan, pass, totals)};
        for (const Range rows : *wanted) {
            traversals.emplace_back(graph).nodes[index] = rows;
            propagate_demand(graph, totals, pass.nodes, traversals.back());
        }
    }
    return in_order(graph, pass, totals, std::move(traversals));
}

Box traversal_box(const Graph& graph, const Pass& pass, const Traversal& traversal, const Tile& tile) {
    Box box = reading_box(graph, pass, tile);
    box[time_axis] = recording_span(graph, traversal);
    return box;
}

}  // namespace skymill
