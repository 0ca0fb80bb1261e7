#include "scheduler/traversals.h"

namespace skymill {
namespace {

Sweep whole_sweep(const Plan& plan, const Pass& pass, const PerGraph<Count>& totals) {
    Sweep sweep(plan.graph());
    for (const int index : pass.table_nodes) sweep.nodes[index] = {0, totals.nodes[index]};
    std::vector<StreamId> streams = pass.stores;
    for (const auto& entry : pass.counted) streams.push_back(entry.first);
    for (const int index : pass.products) streams.push_back(std::get<StreamId>(plan.wiring.products[index].id));
    for (const StreamId id : streams) sweep[id] = {0, totals[id]};
    propagate_demand(plan.graph(), totals, pass.nodes, sweep);
    return sweep;
}

bool lies_before(const Sweep& first, const Sweep& second) {
    const auto before = [](Range a, Range b) { return a.empty() || b.empty() || a.end() <= b.first; };
    return std::ranges::equal(first.nodes, second.nodes, before) &&
           std::ranges::equal(first.streams, second.streams, before);
}

/// Joins sweeps until no node gets a row twice or out of order.
std::vector<Sweep> in_order(const Graph& graph, const Pass& pass, const PerGraph<Count>& totals,
                            std::vector<Sweep> sweeps) {
    std::ranges::stable_sort(sweeps, {}, [&](const Sweep& sweep) { return recording_span(graph, sweep).first; });
    std::vector<Sweep> ordered;
    for (Sweep& sweep : sweeps) {
        while (!std::ranges::all_of(ordered, [&](const Sweep& earlier) { return lies_before(earlier, sweep); })) {
            std::ranges::transform(sweep.nodes, ordered.back().nodes, sweep.nodes.begin(), hull);
            propagate_demand(graph, totals, pass.nodes, sweep);
            ordered.pop_back();
        }
        ordered.push_back(std::move(sweep));
    }
    return ordered;
}

}  // namespace

std::vector<Sweep> sweeps_of(const Plan& plan, const Pass& pass, const PerGraph<Count>& totals) {
    const Graph& graph = plan.graph();
    if (!pass.products.empty() || !pass.stores.empty()) return {whole_sweep(plan, pass, totals)};
    std::vector<Sweep> sweeps;
    for (const int index : pass.table_nodes) {
        const auto wanted = graph.nodes()[index].op->wanted_rows();
        if (!wanted) return {whole_sweep(plan, pass, totals)};
        for (const Range rows : *wanted) {
            sweeps.emplace_back(graph).nodes[index] = rows;
            propagate_demand(graph, totals, pass.nodes, sweeps.back());
        }
    }
    return in_order(graph, pass, totals, std::move(sweeps));
}

Box sweep_box(const Graph& graph, const Pass& pass, const Sweep& sweep, const Tile& tile) {
    Box box = reading_box(graph, pass, tile);
    box[time_axis] = recording_span(graph, sweep);
    return box;
}

}  // namespace skymill
