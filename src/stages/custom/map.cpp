#include <cmath>
#include <numbers>

#include "core/quantity.h"
#include "core/text.h"
#include "stages/custom/broadcast.h"
#include "stages/custom/expression_code.h"
#include "stages/custom/inputs.h"

namespace skymill {
namespace {

/// The coordinates or the indices of an axis, which a formula names as `channel` or `channel_index`.
struct AxisTable {
    std::string axis;
    bool indices = false;
};

/// Writes the parameters of map.cl, and the code that reads each name. `Map::process` passes them in the same order.
class MapScope {
public:
    MapScope(const StageContext& context, const Broadcast& shapes, std::vector<std::string> names, bool doubles)
        : graph_(context.graph), shapes_(shapes), out_(shapes.contract.outputs[0].info), doubles_(doubles) {
        using std::numbers::e, std::numbers::pi;
        for (const auto& [name, value] :
             std::map<std::string, double>{{"pi", pi}, {"e", e}, {"nan", NAN}, {"inf", INFINITY}}) {
            known_[name] = literal(value, doubles);
        }
        known_["j"] = {"(real2)(0, 1)", true};
        for (std::size_t axis = 0; axis < out_.inner_axes().size(); ++axis) {
            parameters_ += fmt::format(", long inner{0}, long length{0}", axis);
        }
        for (std::size_t i = 0; i < names.size(); ++i) known_[names[i]] = declare_input(i);
        for (const Setting& constant : context.parameters.setting("constants").map()) {
            check_identifier_key(constant);
            if (std::ranges::count(names, constant.key) > 0) constant.reject("that is the name of an input");
            known_[constant.key] =
                constant.as([&](const std::string& text) { return literal(parse_number(text), doubles); });
        }
    }

    Code look_up(const std::string& name) {
        if (const auto found = known_.find(name); found != known_.end()) return found->second;
        std::vector<std::string> choices;
        for (const Axis& axis : out_.axes) {
            if (name == axis.name || name == axis.name + "_index")
                return known_[name] = declare_table({axis.name, name != axis.name});
            choices.insert(choices.end(), {axis.name, axis.name + "_index"});
        }
        for (const auto& entry : known_) {
            if (std::ranges::count(choices, entry.first) == 0) choices.push_back(entry.first);
        }
        fail<UsageError>("'{}' is no input, constant or axis; {}", name, suggestion(name, choices));
    }

    const std::string& parameters() const { return parameters_; }
    const std::vector<AxisTable>& tables() const { return tables_; }

private:
    std::string index_along(const std::string& axis) const {
        if (out_.is_row_axis(axis)) return "row";
        return fmt::format("index_along(element, inner{0}, length{0})", out_.find(axis) - (out_.streamed ? 1 : 0));
    }

    /// The place within a row of `info` that goes with `element` of the output.
    std::string element_of(const StreamInfo& info, std::size_t input) {
        const std::vector<std::string> axes = info.inner_axes();
        bool same_shape = axes == out_.inner_axes();
        std::string sum = "0";
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            parameters_ += fmt::format(", long stride{}_{}", input, axis);
            const bool repeated = info.axis(axes[axis]).length != out_.axis(axes[axis]).length;
            if (!repeated) sum += fmt::format(" + {} * stride{}_{}", index_along(axes[axis]), input, axis);
            same_shape = same_shape && !repeated;
        }
        return same_shape ? "element" : sum;
    }

    Code declare_input(std::size_t i) {
        const Contract::Input& input = shapes_.contract.inputs[i];
        const StreamInfo& info = graph_.info(input.stream);
        const Count hold = shapes_.holds[i];
        parameters_ += fmt::format(", global const {1}* in{0}, long offset{0}, long pitch{0}, long hold{0}", i,
                                   opencl_type(info.element));
        const std::string element = element_of(info, i);
        const std::string row = hold == 0   ? "0"
                                : hold == 1 ? "row"
                                            : fmt::format("divide_index(row, hold{}).quotient", i);
        const bool in_frames = input.layout == Layout::frames;
        const bool dense =
            hold == 1 && element == "element" && in_frames && shapes_.contract.outputs[0].layout == Layout::frames;
        const std::string place =
            dense ? "i" : fmt::format("({}) * pitch{} + {}", in_frames ? row : element, i, in_frames ? element : row);
        const bool complex = is_complex(info.element);
        const std::string stored = fmt::format("in{0}[offset{0} + {1}]", i, place);
        if (info.element == Element::int32) {
            return {fmt::format("LOAD_INDEX({})", stored), false, fmt::format("LOAD_WIDE_INDEX({})", stored),
                    !doubles_};
        }
        return {fmt::format("{}({})", complex ? "LOAD_COMPLEX" : "LOAD_REAL", stored), complex};
    }

    Code declare_table(const AxisTable& table) {
        if (!table.indices) check_coordinates_known(out_.axis(table.axis));
        parameters_ += fmt::format(", global const {}* table{}", doubles_ ? "real" : "wide", tables_.size());
        tables_.push_back(table);
        const std::string entry = fmt::format("table{}[{}]", tables_.size() - 1, index_along(table.axis));
        return {entry, false, entry, !doubles_};
    }

    const Graph& graph_;
    const Broadcast& shapes_;
    const StreamInfo& out_;
    bool doubles_;
    std::map<std::string, Code> known_;
    std::string parameters_;
    std::vector<AxisTable> tables_;
};

class Map : public Operator {
public:
    Map(ProgramSource program, std::vector<Count> holds, std::vector<AxisTable> tables)
        : program_(std::move(program)), holds_(std::move(holds)), tables_(std::move(tables)) {}

    Count scratch_bytes(const Extent& extent) const override {
        const StreamInfo& out = extent.outputs[0];
        Count entries = 0;
        for (const AxisTable& table : tables_)
            entries += out.is_row_axis(table.axis) ? extent.rows : out.axis(table.axis).length;
        return entries * Count{sizeof(double)};
    }

    void process(Work& work) override {
        const View& out = work.outputs[0];
        const StreamInfo& info = *out.info;
        std::vector<Argument> arguments{out.data, out.pitch, work.rows.count, info.row_size(), work.overflow};
        for (const std::string& axis : info.inner_axes()) {
            arguments.insert(arguments.end(), {info.split(axis).inner, info.split(axis).length});
        }
        for (std::size_t i = 0; i < work.inputs.size(); ++i) {
            const View& in = work.inputs[i];
            arguments.insert(arguments.end(), {in.data, in.pitch, holds_[i]});
            for (const std::string& axis : in.info->inner_axes()) arguments.emplace_back(in.info->split(axis).inner);
        }
        on_device_.resize(tables_.size());
        for (std::size_t i = 0; i < tables_.size(); ++i) {
            if (on_device_[i].bytes == 0 || info.is_row_axis(tables_[i].axis)) on_device_[i] = upload(work, tables_[i]);
            arguments.emplace_back(on_device_[i]);
        }
        program_.define("HARDWARE_DOUBLES", work.device.info().doubles ? 1 : 0);
        work.launch(program_, "map", Grid::over(work.rows.count * info.row_size()), arguments);
    }

    void finish(Work& /*work*/) override { on_device_.clear(); }

private:
    static Buffer upload(Work& work, const AxisTable& table) {
        const StreamInfo& info = *work.outputs[0].info;
        const Axis& axis = info.axis(table.axis);
        const Axis indices{.origin = static_cast<double>(work.tile.first(table.axis))};
        const Range range = info.is_row_axis(table.axis) ? work.rows : Range{0, axis.length};
        return work.device.constant(coordinates_of(table.indices ? indices : axis, range));
    }

    ProgramSource program_;
    std::vector<Count> holds_;
    std::vector<AxisTable> tables_;
    std::vector<Buffer> on_device_;
};

Translation translate_formula(const StageContext& context, MapScope& scope, bool doubles) {
    return context.parameters.setting("expr").as([&](const std::string& text) {
        try {
            return translate(
                parse_expression(text), [&](const std::string& name) { return scope.look_up(name); }, doubles);
        } catch (const ComplexOperand& error) {
            // The same formula may suit the batch's other recordings.
            if (context.graph.recording().samples.complex) throw Error(error.what());
            throw;
        }
    });
}

void plan_map(StageContext& context) {
    Graph& graph = context.graph;
    const std::vector<std::string> names = input_names(context, {"x", "y", "z"});
    const bool asked_double = context.parameters.text("precision") == "double";
    bool doubles = asked_double;
    std::vector<StreamId> streams;
    for (std::size_t i = 0; i < names.size(); ++i) {
        const StreamId id = context.stream(i);
        streams.push_back(asked_double && graph.is_source(id) ? graph.double_source(id) : id);
        doubles = doubles || is_double(graph.info(id).element);
    }
    Broadcast shapes = broadcast(graph, streams, names);
    MapScope scope(context, shapes, names, doubles);
    const Translation formula = translate_formula(context, scope, doubles);

    Contract::Output& output = shapes.contract.outputs[0];
    output.info.element = make_element(formula.value.complex, doubles);
    output.info.unit = context.parameters.setting("unit").text;
    output.info.indexes.reset();
    // A formula that only names its input changes no value.
    if (trimmed(context.parameters.setting("expr").text) == names[0]) output.noise = graph.stream(streams[0]).noise;
    ProgramSource program = program_for("map.cl", output.info.element);
    program.define("SERIES", output.layout == Layout::series ? 1 : 0)
        .define("KEEPS_DIGITS", formula.wide ? 1 : 0)
        .define("RESULT_TYPE", opencl_type(output.info.element))
        .define("PARAMETERS", scope.parameters())
        .define("STATEMENTS", formula.statements)
        .define("RESULT", formula.value.text);
    context.publish(
        graph.add(shapes.contract, std::make_unique<Map>(program, shapes.holds, scope.tables())).outputs[0]);
}

}  // namespace

StageType map_stage() {
    using Kind = Parameter::Kind;
    return {
        .name = "map",
        .summary = "A formula, worked out for each element of one or more streams.",
        .parameters = {{.name = "expr",
                        .kind = Kind::text,
                        .help = "The formula, in quotes: \"10 * log10(x)\".",
                        .required = true},
                       {"constants", Kind::structure, "", "Named numbers for the formula: {gain: 2.5}."},
                       {"inputs", Kind::names, "", "What the formula calls each entry of `from`; by default x, y, z."},
                       {"precision",
                        Kind::choice,
                        "single",
                        "Of the arithmetic and the result; double where an input is.",
                        "",
                        {"single", "double"}},
                       {"unit", Kind::text, "", "The unit of the result, for the file and the plots."}},
        .plan = plan_map,
        .most_inputs = most_custom_inputs};
}

}  // namespace skymill
