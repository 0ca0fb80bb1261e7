#include "scheduler/sample_counts.h"

#include "scheduler/traversals.h"

namespace skymill {
namespace {

/// The rows of each stream that `product` is made from.
PerGraph<Range> rows_used(const Graph& graph, const PerGraph<Count>& totals, const Product& product) {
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
    return wanted;
}

Count length_of_union(std::vector<Range> spans) {
    std::ranges::sort(spans, {}, &Range::first);
    Count length = 0;
    Count reached = 0;
    for (const Range span : spans) {
        length += between(std::max(span.first, reached), span.end()).count;
        reached = std::max(reached, span.end());
    }
    return length;
}

}  // namespace

void count_samples(const Plan& plan, const PerGraph<Count>& totals, RunReport& report) {
    const Graph& graph = plan.graph();
    PerGraph<Range> sources(graph);
    for (const Pass& pass : plan.passes) {
        for (const StreamId id : pass.sources) sources[id] = {0, totals[id]};
    }
    const Range read = recording_span(graph, sources);
    std::vector<Range> spans;
    for (const Product& product : plan.wiring.products) {
        const PerGraph<Range> wanted = rows_used(graph, totals, product);
        // What a crop of the recording leaves out is not left over.
        Count left = unknown_length;
        for (int index = 0; index < graph.stream_count(); ++index) {
            const StreamId id{index};
            if (!graph.is_source(id) || wanted[id].empty()) continue;
            spans.push_back({graph.stream(id).box[time_axis].first + wanted[id].first, wanted[id].count});
            left = std::min(left, totals[id] - wanted[id].end());
        }
        if (left == 0 || !std::holds_alternative<StreamId>(product.id)) continue;
        // Only a pipe, whose length was not known, can leave a planned output with no samples.
        if (left == unknown_length && graph.reads_pipe() && !report.left_over.contains(product.group)) {
            report.warnings.push_back(
                fmt::format("the stream ended too soon for '{}', which is empty or NaN", product.group));
        }
        report.left_over[product.group] = std::min(left, read.count);
    }
    report.samples_read = read.count;
    report.samples_used = length_of_union(std::move(spans));
}

Attributes RunReport::attributes() const {
    return {{"samples_read", samples_read}, {"samples_used", samples_used}, {"samples_missing", samples_missing}};
}

}  // namespace skymill
