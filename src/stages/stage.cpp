#include "stages/stage.h"

namespace skymill {
namespace {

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

void StageContext::require_table(std::size_t index, std::string_view kind, std::string_view maker) const {
    for (const TableId id : tables(index)) {
        const std::string& given = graph.schema(id).type.kind;
        if (given == kind) continue;
        fail<UsageError>("input {} is a table of the kind '{}', but must be of the kind '{}', which `{}` makes",
                         index + 1, given, kind, maker);
    }
}

StreamId StageContext::stream(std::size_t index) const {
    return only(streams(index), index);
}

TableId StageContext::table(std::size_t index) const {
    return only(tables(index), index);
}

}  // namespace skymill
