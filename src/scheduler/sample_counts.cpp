#include "scheduler/sample_counts.h"

#include "scheduler/sweeps.h"

namespace skymill {
namespace {

/// The span of the recording that `product` is made from.
Range span_used(const Graph& graph, const PerGraph<Count>& totals, const Product& product) {
    PerGraph<Range> wanted(graph);
    const auto* stream = std::get_if<StreamId>(&product.id);
    const int last =
        stream != nullptr ? graph.stream(*stream).producer : graph.producer_index(std::get<TableId>(product.id));
    if (stream != nullptr)
        wanted[*stream] = {0, totals[*stream]};
    else
        wanted.nodes[last] = {0, totals.nodes[last]};
    for (int index = last; index >= 0; --index) {
        propagate_demand(graph, totals, {index}, wanted);
        if (wanted.nodes[index].empty()) continue;
        for (const TableId table : graph.nodes()[index].contract.table_inputs) {
            wanted.nodes[graph.producer_index(table)] = {0, totals.nodes[graph.producer_index(table)]};
        }
    }
    return recording_span(graph, wanted);
}

}  // namespace

void count_samples(const Plan& plan, const PerGraph<Count>& totals, RunReport& report) {
    const Graph& graph = plan.graph();
    PerGraph<Range> sources(graph);
    for (const Pass& pass : plan.passes) {
        for (const StreamId id : pass.sources) sources[id] = {0, totals[id]};
    }
    const Range read = recording_span(graph, sources);
    Range used;
    for (const Product& product : plan.wiring.products) {
        const Range span = span_used(graph, totals, product);
        used = hull(used, span);
        const Count left = span.empty() ? read.count : read.end() - span.end();
        if (left > 0 && std::holds_alternative<StreamId>(product.id)) report.left_over[product.group] = left;
    }
    report.samples_read = read.count;
    report.samples_used = used.count;
}

Attributes RunReport::attributes() const {
    return {{"samples_read", samples_read}, {"samples_used", samples_used}, {"samples_missing", samples_missing}};
}

}  // namespace skymill
