#include "planner/plan.h"

#include "planner/fitting.h"

namespace skymill {
namespace {

Count stored_bytes(const Graph& graph, StreamId id) {
    const double bytes = static_cast<double>(graph.stream(id).rows) * static_cast<double>(graph.info(id).row_bytes());
    return static_cast<Count>(std::min(bytes, 0x1p54));
}

/// The nodes that some product needs, in order.
std::vector<int> needed_nodes(const Wiring& wiring) {
    const Graph& graph = wiring.graph;
    std::set<int> needed;
    for (const Product& product : wiring.products) {
        const auto* stream = std::get_if<StreamId>(&product.id);
        needed.insert(stream != nullptr ? graph.stream(*stream).producer
                                        : graph.producer_index(std::get<TableId>(product.id)));
    }
    for (int index = *needed.rbegin(); index >= 0; --index) {
        if (!needed.contains(index)) continue;
        const Contract& contract = graph.nodes()[index].contract;
        for (const auto& input : contract.inputs) needed.insert(graph.stream(input.stream).producer);
        for (const TableId table : contract.table_inputs) needed.insert(graph.producer_index(table));
    }
    needed.erase(-1);
    return {needed.begin(), needed.end()};
}

/// Whether a node cannot start until an earlier pass has made and stored all of `input`.
bool waits_for(const Graph& graph, const Contract& contract, const Contract::Input& input) {
    if (!input.window.is_whole() || graph.is_source(input.stream)) return false;
    const auto streams_along = [](const Contract::Input& other) { return !other.window.is_whole(); };
    return graph.stream(input.stream).rows > 1 || std::ranges::any_of(contract.inputs, streams_along);
}

/// The groups of nodes that can run together, in the order in which they must run, and the streams that are stored
/// between them. Each group becomes one pass, or several if it does not fit the memory.
struct PassGroups {
    std::vector<std::vector<int>> nodes;
    std::set<StreamId> stored;
};

PassGroups find_pass_groups(const Graph& graph, const std::vector<int>& nodes) {
    PassGroups pass_groups;
    std::map<int, int> level_of{{-1, 0}};
    std::map<int, std::set<int>> levels;
    for (const int index : nodes) {
        const Contract& contract = graph.nodes()[index].contract;
        int level = 0;
        for (const TableId table : contract.table_inputs)
            level = std::max(level, level_of[graph.producer_index(table)] + 1);
        for (const auto& input : contract.inputs) {
            const bool waits = waits_for(graph, contract, input);
            if (waits) pass_groups.stored.insert(input.stream);
            level = std::max(level, level_of[graph.stream(input.stream).producer] + (waits ? 1 : 0));
        }
        level_of[index] = level;
        levels[level].insert(index);
    }
    for (auto& [level, members] : levels) {
        // A stream that an earlier level made and did not store has to be made again, so its producer joins this level.
        for (auto index = members.rbegin(); index != members.rend(); ++index) {
            for (const auto& input : graph.nodes()[*index].contract.inputs) {
                if (graph.is_source(input.stream) || pass_groups.stored.contains(input.stream)) continue;
                members.insert(graph.stream(input.stream).producer);
            }
        }
        for (auto& group : connected_groups(graph, {members.begin(), members.end()}))
            pass_groups.nodes.push_back(std::move(group));
    }
    return pass_groups;
}

/// Crops may overlap, and passes may read the same samples, so each sample is counted by the first source that has it.
void assign_counting(Plan& plan) {
    const Graph& graph = plan.graph();
    std::vector<Box> earlier;
    for (Pass& pass : plan.passes) {
        // Larger sources go first. Counting a whole source comes free with its unpacking, whereas counting a part of
        // one takes a launch of its own.
        std::vector<StreamId> sources = pass.sources;
        std::ranges::stable_sort(sources, std::ranges::greater(), [&](StreamId id) {
            return std::pair(graph.info(id).row_size(), graph.stream(id).rows);
        });
        for (const StreamId id : sources) {
            std::vector<Box> parts{graph.stream(id).box};
            for (const Box& box : earlier) parts = boxes_without(parts, box);
            if (!parts.empty()) pass.counted[id] = std::move(parts);
            earlier.push_back(graph.stream(id).box);
        }
    }
}

/// A node may run in several passes. Only the first of them writes its products, stores its streams and makes its
/// tables.
void assign_duties(Plan& plan) {
    const Graph& graph = plan.graph();
    std::map<int, Pass*> first_run;
    for (Pass& pass : plan.passes) {
        for (const int index : pass.nodes) {
            if (first_run.emplace(index, &pass).second && !graph.nodes()[index].tables.empty())
                pass.table_nodes.push_back(index);
        }
        for (const StreamId id : pass.loads) {
            auto& stores = first_run.at(graph.stream(id).producer)->stores;
            if (std::ranges::find(stores, id) == stores.end()) stores.push_back(id);
        }
    }
    for (int index = 0; index < std::ssize(plan.wiring.products); ++index) {
        if (const auto* stream = std::get_if<StreamId>(&plan.wiring.products[index].id)) {
            first_run.at(graph.stream(*stream).producer)->products.push_back(index);
        }
    }
}

/// Up to `allowance` bytes of the streams stored between the groups stay on the device.
void place_passes(Plan& plan, const PassGroups& pass_groups, Count allowance) {
    plan.resident.clear();
    plan.passes.clear();
    Count fixed = 0;
    for (const StreamId id : pass_groups.stored) {
        const Count bytes = stored_bytes(plan.graph(), id);
        if (fixed + bytes > allowance || bytes > plan.limits.largest_buffer) continue;
        plan.resident.insert(id);
        fixed += bytes;
    }
    fixed += plan.limits.download_bytes();
    Limits left = plan.limits;
    left.memory -= fixed;
    for (const auto& group : pass_groups.nodes) {
        for (Pass& pass : fit_passes(plan.graph(), group, left)) plan.passes.push_back(std::move(pass));
    }
    plan.memory = fixed + std::ranges::max(plan.passes, {}, &Pass::memory).memory;
}

}  // namespace

Limits limits_for(const DeviceInfo& device, Count memory, Count block) {
    // A device with its own memory leaves a quarter to the driver and the libraries. One that shares the host's takes
    // far less, to leave room for the page cache. A CPU gets small blocks, which stay in its cache.
    const Count share = device.shares_host_memory ? std::min(device.memory / 4, Count{4} << 30) : device.memory / 4 * 3;
    return {.memory = memory > 0 ? std::min(memory, device.memory) : share,
            .largest_buffer = device.largest_buffer,
            .block_bytes = Count{device.kind == DeviceKind::cpu ? 32 : 256} << 20,
            .packed_block_bytes = Count{device.kind == DeviceKind::cpu ? 32 : 1024} << 20,
            .block = block};
}

Count Plan::spilled_bytes() const {
    Count bytes = 0;
    for (const Pass& pass : passes) {
        for (const StreamId id : pass.stores) bytes += resident.contains(id) ? 0 : stored_bytes(graph(), id);
    }
    return bytes;
}

Plan make_plan(Wiring wiring, const Limits& limits) {
    Plan plan{.wiring = std::move(wiring), .limits = limits};
    const PassGroups pass_groups = find_pass_groups(plan.graph(), needed_nodes(plan.wiring));
    try {
        place_passes(plan, pass_groups, limits.memory / 2);
    } catch (const Error&) {
        if (plan.resident.empty()) throw;
        place_passes(plan, pass_groups, 0);
    }
    assign_duties(plan);
    assign_counting(plan);
    return plan;
}

}  // namespace skymill
