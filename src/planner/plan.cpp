#include "planner/plan.h"

#include <cmath>

#include "core/host_memory.h"
#include "planner/cost.h"
#include "planner/fitting.h"
#include "planner/rounds.h"
#include "planner/shares.h"

namespace skymill {
namespace {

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
/// tables. The rounds of one pass count as one.
void assign_duties(Plan& plan) {
    const Graph& graph = plan.graph();
    std::map<int, std::vector<Pass*>> first_run;
    for (Pass& pass : plan.passes) {
        for (const int index : pass.nodes) {
            std::vector<Pass*>& runs = first_run[index];
            if (!runs.empty() && !runs.back()->goes_on) continue;
            runs.push_back(&pass);
            if (!graph.nodes()[index].tables.empty()) pass.table_nodes.push_back(index);
        }
        for (const StreamId load : pass.loads) {
            const StreamId id = pass.store_of(load);
            for (Pass* maker : first_run.at(graph.stream(id).producer)) {
                if (std::ranges::count(maker->stores, id) == 0) maker->stores.push_back(id);
            }
        }
    }
    for (int index = 0; index < std::ssize(plan.wiring.products); ++index) {
        const auto* stream = std::get_if<StreamId>(&plan.wiring.products[index].id);
        if (stream == nullptr) continue;
        for (Pass* maker : first_run.at(graph.stream(*stream).producer)) maker->products.push_back(index);
    }
}

/// Puts those of `streams` that have no place yet into `place`, the smallest first. Returns the bytes that it took of
/// `room`.
Count fill_place(Plan& plan, const std::set<StreamId>& streams, Place place, Count room) {
    std::vector<StreamId> ordered(streams.begin(), streams.end());
    std::ranges::stable_sort(ordered, {}, [&](StreamId id) { return stored_bytes(plan.graph(), id); });
    Count taken = 0;
    for (const StreamId id : ordered) {
        const Count bytes = stored_bytes(plan.graph(), id);
        if (bytes > room - taken || (place == Place::device && bytes > plan.limits.largest_buffer)) continue;
        if (plan.places.emplace(id, place).second) taken += bytes;
    }
    return taken;
}

std::set<StreamId> loaded_streams(const Plan& plan) {
    std::set<StreamId> streams;
    for (const Pass& pass : plan.passes) {
        for (const StreamId id : pass.loads) streams.insert(pass.store_of(id));
    }
    return streams;
}

/// Lets a tiled pass upload its next tile early, where `memory` has room for that.
void allow_prefetching(const Plan& plan, Pass& pass, Count memory) {
    if (pass.tiles() == 1 || !pass.sources.empty()) return;
    Count bytes = 0;
    for (const StreamId id : pass.loads) {
        if (plan.places.at(pass.store_of(id)) == Place::device) continue;
        if (pass.buffer_sizes.at(id).capacity < plan.graph().stream(id).rows) return;
        bytes += plan.graph().stream(id).rows * cut_to_tile(plan.graph().info(id), pass.tile(0)).row_bytes();
    }
    pass.prefetches = bytes > 0 && pass.memory + bytes <= memory;
    if (pass.prefetches) pass.memory += bytes;
}

/// The streams that are made in rounds, and those of them that devices share.
struct Deferred {
    std::set<StreamId> all;
    std::set<StreamId> shared;
};

/// Stored streams stay on the device up to `allowance` bytes, then in the host's memory, and last in a file. The
/// `deferred` ones are made in rounds.
void place_passes(Plan& plan, const Deferred& deferred, Count allowance) {
    plan.places.clear();
    plan.passes.clear();
    plan.rounds = 0;
    const Limits& limits = plan.limits;
    PassGroups groups(plan.wiring, deferred.all, (allowance + limits.host_memory) / 4);
    const Count on_device = fill_place(plan, groups.stored(), Place::device, allowance);
    Count on_host = fill_place(plan, groups.stored(), Place::host, limits.host_memory);
    // Rounds take the larger of the two rooms, less a share for what their passes store besides.
    RoundRoom room{Place::host, (limits.host_memory - on_host) / 8 * 7};
    if (allowance - on_device > room.bytes) room = {Place::device, allowance - on_device};
    if (deferred.all.empty()) room.bytes = 0;
    const Count fixed = limits.download_bytes() + on_device + (room.place == Place::device ? room.bytes : 0);
    on_host += room.place == Place::host ? room.bytes : 0;

    Limits left = limits;
    left.memory -= fixed;
    for (const auto& group : groups.groups()) {
        for (Pass& pass : fit_passes(plan.graph(), group, left)) plan.passes.push_back(std::move(pass));
    }
    if (!deferred.all.empty()) divide_into_rounds(plan, groups, left, room, deferred.shared);
    const std::set<StreamId> loaded = loaded_streams(plan);
    fill_place(plan, loaded, Place::host, limits.host_memory - on_host);
    for (const StreamId id : loaded) plan.places.emplace(id, Place::file);
    for (Pass& pass : plan.passes) allow_prefetching(plan, pass, left.memory);
    plan.memory = fixed + std::ranges::max(plan.passes, {}, &Pass::memory).memory;
    assign_duties(plan);
    // A pass is idle where a later one makes all its streams again for itself.
    std::erase_if(plan.passes, [](const Pass& pass) {
        return pass.stores.empty() && pass.products.empty() && pass.table_nodes.empty();
    });
}

/// As `place_passes`, with the allowance that is quickest: half of the device's memory, or only enough for small
/// streams where the passes have a better use for the rest, or none if they need it all.
void place_passes(Plan& plan, const Deferred& deferred) {
    const auto seconds_with = [&](Count allowance) {
        try {
            place_passes(plan, deferred, allowance);
            return estimated_seconds(plan);
        } catch (const Error&) {
            return HUGE_VAL;
        }
    };
    const Count half = plan.limits.memory / 2;
    const double with_half = seconds_with(half);
    if (std::isfinite(with_half) && plan.memory <= plan.limits.memory / 2) return;
    const auto readings = [&] {
        return std::ranges::count_if(plan.passes, [](const Pass& pass) { return !pass.sources.empty(); });
    };
    const auto readings_with_half = readings();
    // The estimates are rough. So near ties go to the device's memory, unless that takes more readings, which may have
    // to come from a disk.
    const double with_less = seconds_with(half / 8);
    if (with_less < (readings() < readings_with_half ? 1 : 0.8) * with_half) return;
    place_passes(plan, deferred, std::isfinite(with_half) ? half : 0);
}

/// The large stored streams that can be made a range at a time, if one such has gone to a file.
std::set<StreamId> streams_to_defer(Plan& plan) {
    std::set<StreamId> deferred;
    const Count large = std::max(plan.limits.memory / 2, plan.limits.host_memory) / 32;
    const PassGroups groups(plan.wiring, {}, 0);
    bool spills = false;
    for (const StreamId id : groups.stored()) {
        if (stored_bytes(plan.graph(), id) < large || !is_divisible(plan.wiring.graph, id)) continue;
        deferred.insert(id);
        spills = spills || plan.places.at(id) == Place::file;
    }
    return spills ? deferred : std::set<StreamId>{};
}

/// Throws Error if the searches do not fit in shares.
void place_shared_passes(Plan& plan) {
    const SharedWork work = shared_work(plan.wiring);
    if (work.tables.empty()) fail("there is nothing to share");
    if (plan.sharing.helps) {
        plan.wiring.products.clear();
        for (const TableId table : work.tables) plan.wiring.products.push_back({.id = table});
    }
    place_passes(plan, {work.streams, work.streams});
    // A search that had to be split in two passes would hand on a stream of which each device has only some ranges.
    for (const Pass& pass : plan.passes) {
        if (pass.share && !pass.parts.empty() && !pass.stores.empty()) fail("a search does not fit in one pass");
    }
}

void place_own_passes(Plan& plan) {
    place_passes(plan, {});
    const auto deferred = plan.bytes_in(Place::file) > 0 ? streams_to_defer(plan) : std::set<StreamId>{};
    if (deferred.empty()) return;
    try {
        place_passes(plan, {deferred});
    } catch (const Error&) {
        place_passes(plan, {});
    }
}

}  // namespace

Limits limits_for(const DeviceInfo& device, Count memory, Count block, Count host_memory, Count devices) {
    // A device with its own memory leaves a quarter to the driver and the libraries. One that shares the host's takes
    // far less, to leave room for the page cache. A CPU gets small blocks, which stay in its cache.
    const Count share = device.shares_host_memory ? std::min(device.memory / 4, Count{4} << 30) : device.memory / 4 * 3;
    const Count budget = memory > 0 ? std::min(memory, device.memory) : share;
    // It is measured once, since later this process's own streams would count against it.
    static const Count spare = spare_host_memory();
    const Count on_host =
        host_memory > 0 ? host_memory / devices : spare / devices - (device.shares_host_memory ? budget : 0);
    return {.memory = budget,
            .largest_buffer = device.largest_buffer,
            .block_bytes = Count{device.kind == DeviceKind::cpu ? 32 : 256} << 20,
            .packed_block_bytes = Count{device.kind == DeviceKind::cpu ? 32 : 1024} << 20,
            .block = block,
            .host_memory = std::max<Count>(on_host, 0)};
}

Count Plan::bytes_in(Place place) const {
    std::map<StreamId, Range> lives;
    for (Count index = 0; index < std::ssize(passes); ++index) {
        for (const StreamId id : passes[index].stores) lives.emplace(id, Range{index, 1});
        for (const StreamId load : passes[index].loads) {
            Range& life = lives.at(passes[index].store_of(load));
            life = between(life.first, index + 1);
        }
    }
    std::vector<Count> bytes(passes.size());
    for (const auto& [id, life] : lives) {
        for (Count index = life.first; index < life.end() && places.at(id) == place; ++index)
            bytes[index] += stored_bytes(graph(), id);
    }
    return std::ranges::max(bytes);
}

Plan make_plan(Wiring wiring, const Limits& limits, Sharing sharing) {
    Plan plan{.wiring = std::move(wiring), .limits = limits, .sharing = sharing};
    try {
        if (sharing.shares > 0) place_shared_passes(plan);
    } catch (const Error&) {
        if (sharing.helps) throw;
        plan.sharing = {};
    }
    if (plan.sharing.shares == 0) place_own_passes(plan);
    assign_counting(plan);
    return plan;
}

}  // namespace skymill
