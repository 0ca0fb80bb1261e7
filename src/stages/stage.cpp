#include "stages/stage.h"

#include "core/text.h"

namespace skymill {

// Each folder of stages has its table in table.cpp.
std::vector<StageType> basic_stages();
std::vector<StageType> spectra_stages();
std::vector<StageType> burst_stages();
std::vector<StageType> pulsar_stages();
std::vector<StageType> voltage_stages();
std::vector<StageType> custom_stages();

namespace {

std::deque<StageType>& registry() {
    static std::deque<StageType> types = [] {
        std::deque<StageType> all;
        for (const auto table :
             {basic_stages, spectra_stages, burst_stages, pulsar_stages, voltage_stages, custom_stages}) {
            for (StageType& type : table()) all.push_back(std::move(type));
        }
        return all;
    }();
    return types;
}

template <typename Id>
std::vector<Id> parts_of(const std::vector<Port>& inputs, std::size_t index, std::string_view kind) {
    if (index >= inputs.size()) fail<UsageError>("'from' must name at least {} inputs", index + 1);
    std::vector<Id> ids;
    for (const Part& part : inputs[index].parts) {
        if (!std::holds_alternative<Id>(part.id)) {
            fail<UsageError>("input {} must be a {}; name another with 'from'", index + 1, kind);
        }
        ids.push_back(std::get<Id>(part.id));
    }
    return ids;
}

template <typename Id>
Id only(const std::vector<Id>& ids, std::size_t index) {
    if (ids.size() != 1)
        fail("input {} has {} time resolutions; choose one, as in 'from: STAGE.x1'", index + 1, ids.size());
    return ids[0];
}

}  // namespace

std::vector<StreamId> StageContext::streams(std::size_t index) const {
    return parts_of<StreamId>(inputs, index, "stream, not a table");
}

std::vector<TableId> StageContext::tables(std::size_t index) const {
    return parts_of<TableId>(inputs, index, "table, not a stream");
}

StreamId StageContext::stream(std::size_t index) const {
    return only(streams(index), index);
}

TableId StageContext::table(std::size_t index) const {
    return only(tables(index), index);
}

const std::deque<StageType>& stage_types() {
    return registry();
}

const StageType* find_stage_type(std::string_view name) {
    const auto found = std::ranges::find(registry(), name, &StageType::name);
    return found == registry().end() ? nullptr : &*found;
}

void register_stage(StageType type) {
    if (find_stage_type(type.name) != nullptr) fail<UsageError>("there is already a stage named '{}'", type.name);
    registry().push_back(std::move(type));
}

}  // namespace skymill
