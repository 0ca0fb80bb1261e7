#include "stages/custom/kernel_shape.h"

#include "core/quantity.h"
#include "core/text.h"
#include "stages/custom/inputs.h"

namespace skymill {
namespace {

RowWindow row_window(const Parameters& parameters, const StreamInfo& first) {
    RowWindow rows;
    for (const char* name : {"history", "window", "step"}) {
        if (parameters.has(name) && !first.streamed) parameters.setting(name).reject("the input has no time axis");
    }
    if (parameters.has("window")) rows.window = parameters.window("window", first.axes[0]);
    rows.step = parameters.has("step") ? parameters.samples("step", first.axes[0], rows.window) : rows.window;
    if (parameters.has("history")) {
        if (parameters.is_all("history"))
            parameters.setting("history").reject("for the whole series, use 'window: all'");
        rows.history = parameters.samples("history", first.axes[0]);
    }
    return rows;
}

Count positive_count(const Setting& value) {
    const Count count = value.as(parse_integer);
    if (count < 1 || count > Count{1} << 40) value.reject("it must be from 1 to 2^40; 'drop' removes an axis");
    return count;
}

Axis grouped_axis(const Axis& axis, const Setting& by) {
    const Count factor = positive_count(by);
    if (factor > axis.length) fail("'by' is {}, and {} has only {} entries", factor, axis.name, axis.length);
    Axis grouped = axis.strided(factor, axis.length / factor);
    grouped.labels.clear();
    if (grouped.unit.empty()) return {axis.name, grouped.length};
    grouped.origin += axis.step * static_cast<double>(factor - 1) / 2;
    for (Count i = 0; i < std::ssize(grouped.values); ++i) {
        grouped.values[i] = (axis.at(i * factor) + axis.at((i + 1) * factor - 1)) / 2;
    }
    return grouped;
}

/// A length alone says nothing of what the kernel puts there, so the coordinates become indices.
Axis described_axis(const Setting& description, const StreamInfo& info) {
    if (!description.is_map()) return {description.key, positive_count(description)};
    description.map({"length", "by", "origin", "step", "unit"});
    if (const Setting* by = description.find("by")) {
        if (description.items.size() > 1) by->reject("it goes alone: the coordinates follow from it");
        return grouped_axis(info.axis(description.key), *by);
    }
    if (description.find("length") == nullptr) description.reject("give 'length' or 'by'");
    Axis axis{description.key, positive_count(*description.find("length"))};
    if (const Setting* unit = description.find("unit")) axis.unit = unit->scalar();
    if (const Setting* origin = description.find("origin")) axis.origin = origin->as(parse_number);
    if (const Setting* step = description.find("step")) axis.step = step->as(parse_number);
    return axis;
}

void reshape(StreamInfo& info, const Parameters& parameters) {
    for (const Setting& description : parameters.setting("shape").map()) {
        check_identifier_key(description);
        if (description.key == "data") description.reject("that is the name of the result's dataset; choose another");
        if (info.is_row_axis(description.key)) description.reject("change this axis with 'window' and 'step'");
        const Axis axis = described_axis(description, info);
        if (!info.has(axis.name)) info.axes.push_back(axis);
        info.axis(axis.name) = axis;
        if (axis.name == "channel") {
            const Setting* by = description.find("by");
            info.observation.channel_width =
                by != nullptr        ? info.observation.channel_width * static_cast<double>(positive_count(*by))
                : axis.unit == "MHz" ? axis.step
                                     : 0;
        }
    }
    for (const std::string& name : parameters.names("drop")) {
        if (info.is_row_axis(name))
            parameters.setting("drop").reject("for one value of a whole series, use 'window: all'");
        info.axis(name);
        info.axes.erase(info.axes.begin() + info.find(name));
    }
}

StreamInfo output_info(const Parameters& parameters, StreamInfo info, const RowWindow& rows) {
    if (info.streamed && rows.step * rows.window > 1) {
        info.axes[0] = info.axes[0].strided(rows.step, whole_windows(info.rows(), rows.window, rows.step));
    }
    reshape(info, parameters);
    for (const Element element :
         {Element::float32, Element::float64, Element::complex64, Element::complex128, Element::int32}) {
        if (parameters.setting("type").text == element_name(element)) info.element = element;
    }
    info.unit = parameters.setting("unit").text;
    info.indexes.reset();
    return info;
}

void check_rows_agree(const StreamInfo& first, const StreamInfo& other, const std::string& name) {
    if (!other.streamed) return;
    if (!first.streamed)
        fail<UsageError>("'{}' has a time axis and the first input has none; put it first in 'from'", name);
    if (rows_spanned(first.axes[0], other.axes[0]) != 1) {
        fail("'{}' has {}, and the first input has {}; they must be the same", name, describe_rows(other.axes[0]),
             describe_rows(first.axes[0]));
    }
}

void check_independent(const StageContext& context, const StreamInfo& out, const std::string& name) {
    const Setting& given = context.parameters.setting("independent");
    if (out.is_row_axis(name)) given.reject("time is always cut into blocks; name other axes");
    const Count length = out.axis(name).length;
    for (std::size_t i = 0; i < context.inputs.size(); ++i) {
        if (context.info(i).axis(name).length != length) fail("'{}' is not independent: its length changes", name);
    }
}

}  // namespace

KernelShape kernel_shape(const StageContext& context, const std::vector<std::string>& names) {
    const Parameters& parameters = context.parameters;
    const StreamInfo& first = context.info();
    const RowWindow rows = row_window(parameters, first);
    const Window window =
        parameters.is_all("window") ? Window::whole() : Window{rows.history + rows.window, rows.step, -rows.history};
    Contract contract{.outputs = {{output_info(parameters, first, rows)}},
                      .independent_axes = parameters.names("independent")};
    for (std::size_t i = 0; i < names.size(); ++i) {
        check_rows_agree(first, context.info(i), names[i]);
        if (window.is_whole() && context.info(i).streamed && context.info(i).rows() < rows.window) {
            fail("'{}' is shorter than the first input", names[i]);
        }
        contract.inputs.push_back({context.stream(i), window});
    }
    for (const std::string& name : contract.independent_axes)
        check_independent(context, contract.outputs[0].info, name);
    return {rows, contract};
}

}  // namespace skymill
