#include "core/quantity.h"
#include "stages/basic/axis_range.h"
#include "stages/basic/select.h"
#include "stages/basic/sidereal_selection.h"
#include "stages/stage.h"

namespace skymill {
namespace {

constexpr std::array selectable_axes{"time", "beam", "pol", "channel", "bin", "dm"};

bool narrows(const Parameters& parameters, const char* axis) {
    return parameters.has(axis) && parameters.setting(axis).text != "all";
}

std::vector<Count> listed_indices(const Setting& list) {
    std::vector<Count> indices;
    for (const Setting& item : list.list()) {
        if (item.as(parse_quantity).dimension != Dimension::none)
            item.reject("a list holds indices; for coordinates give {from, to}");
        indices.push_back(item.as(parse_integer));
        if (indices.back() < 0) item.reject("indices count from 0");
    }
    if (indices.empty()) list.reject("the list is empty");
    return indices;
}

StreamId select_along(StageContext& context, StreamId input, const Axis& axis, const Setting& choice) {
    std::vector<Count> indices;
    if (choice.is_map()) {
        const std::vector<Range> runs = indices_in(axis, choice);
        if (runs.size() == 1) return add_slice(context.graph, input, axis.name, runs[0]);
        for (const Range run : runs) {
            for (Count i = run.first; i < run.end(); ++i) indices.push_back(i);
        }
    } else {
        indices = listed_indices(choice);
    }
    if (const Count highest = std::ranges::max(indices); highest >= axis.length) {
        fail("there is no {} {}; there are {}, counted from 0", axis.name, highest, axis.length);
    }
    return add_pick(context.graph, input, axis.name, indices);
}

void plan_select(StageContext& context) {
    const Parameters& parameters = context.parameters;
    for (const char* name : selectable_axes) {
        if (!narrows(parameters, name)) continue;
        if (parameters.setting(name).is_map())
            check_axis_range(parameters.setting(name));
        else
            listed_indices(parameters.setting(name));
    }
    StreamId stream = context.stream();
    // Ranges go first: they narrow what is read from the disk.
    for (const bool ranges : {true, false}) {
        for (const char* name : selectable_axes) {
            if (!narrows(parameters, name) || parameters.setting(name).is_map() != ranges) continue;
            stream = select_along(context, stream, context.graph.info(stream).axis(name), parameters.setting(name));
        }
        if (ranges) stream = add_sidereal_selection(context.graph, stream, parameters);
    }
    context.publish(stream);
}

}  // namespace

StageType select_stage() {
    std::vector<Parameter> parameters;
    parameters.reserve(selectable_axes.size());
    for (const char* name : selectable_axes) {
        parameters.push_back(
            {name, Parameter::Kind::structure, "", "A list of indices, a range `{from, to}`, or `all`."});
    }
    return {"select",
            "Keeps part of each axis; what is not needed stays on disk. In a range, bare numbers are indices, numbers "
            "with a unit are coordinates, and `to` is not included.",
            with_sidereal_parameters(std::move(parameters)), plan_select};
}

}  // namespace skymill
