#include "stages/custom/broadcast.h"

#include <cmath>
#include <numeric>

#include "stages/custom/inputs.h"

namespace skymill {
namespace {

/// The input that the output takes after: the one with the finest rows, then the widest.
std::size_t leading_input(const Graph& graph, const std::vector<StreamId>& streams) {
    const auto rank = [&](StreamId id) {
        const StreamInfo& info = graph.info(id);
        // In single precision, so that steps which differ only by rounding tie.
        const float step = info.streamed ? static_cast<float>(std::abs(info.axes[0].step)) : 0;
        return std::tuple(info.streamed, -step, info.row_size());
    };
    return std::ranges::max_element(streams, {}, rank) - streams.begin();
}

void merge_axes(StreamInfo& merged, const StreamInfo& info, const std::string& name) {
    for (const std::string& axis_name : info.inner_axes()) {
        const Axis& axis = info.axis(axis_name);
        if (merged.is_row_axis(axis_name))
            fail("'{}' has all of {} at once, and another input streams it", name, axis_name);
        if (!merged.has(axis_name)) merged.axes.push_back(axis);
        Axis& known = merged.axis(axis_name);
        if (known.length == 1 && axis.length > 1) known = axis;
        if (axis.length != 1 && axis.length != known.length) {
            fail("'{}' has {} entries along {}, and another input has {}; they must be equal, or 1", name, axis.length,
                 axis_name, known.length);
        }
    }
}

Count hold_of(const StreamInfo& merged, const StreamInfo& info, const std::string& name) {
    if (!info.streamed) return 0;
    const Count hold = rows_spanned(merged.axes[0], info.axes[0]);
    if (hold == 0) {
        fail("'{}' has {}, and another input has {}; they must start together, and one step be a multiple of the other",
             name, describe_rows(info.axes[0]), describe_rows(merged.axes[0]));
    }
    return hold > 1 && hold >= merged.rows() ? 0 : hold;
}

/// Whether every input has all of the axis, so that the scheduler can cut the same tile from each.
bool can_tile(const Graph& graph, const std::vector<StreamId>& streams, const Axis& axis) {
    return std::ranges::all_of(streams, [&](StreamId id) {
        return graph.info(id).has(axis.name) && graph.info(id).axis(axis.name).length == axis.length;
    });
}

}  // namespace

Broadcast broadcast(const Graph& graph, const std::vector<StreamId>& streams, const std::vector<std::string>& names) {
    const Graph::Stream& leader = graph.stream(streams[leading_input(graph, streams)]);
    StreamInfo merged = leader.info;
    Broadcast result;
    Contract& contract = result.contract;
    for (std::size_t i = 0; i < streams.size(); ++i) {
        merge_axes(merged, graph.info(streams[i]), names[i]);
        result.holds.push_back(hold_of(merged, graph.info(streams[i]), names[i]));
        if (result.holds[i] > 0) contract.granule = std::lcm(contract.granule, result.holds[i]);
        if (contract.granule > Count{1} << 31) fail("the steps of its inputs have no common multiple within reach");
    }
    for (std::size_t i = 0; i < streams.size(); ++i) {
        const Count rows = result.holds[i] == 0 ? 0 : contract.granule / result.holds[i];
        contract.inputs.push_back(
            {streams[i], rows == 0 ? Window::whole() : Window{rows, rows}, graph.stream(streams[i]).layout});
    }
    contract.rows = [holds = result.holds](const std::vector<Count>& input_rows) {
        std::optional<Count> rows;
        for (std::size_t i = 0; i < holds.size(); ++i) {
            if (holds[i] > 0) rows = std::min(rows.value_or(unknown_length), input_rows[i] * holds[i]);
        }
        return rows.value_or(1);
    };
    for (const std::string& name : merged.inner_axes()) {
        if (can_tile(graph, streams, merged.axis(name))) contract.independent_axes.push_back(name);
    }
    contract.outputs = {{std::move(merged), leader.layout}};
    return result;
}

}  // namespace skymill
