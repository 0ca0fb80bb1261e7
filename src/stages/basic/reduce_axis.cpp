#include "stages/basic/reduce_axis.h"

#include <numeric>
#include <utility>

namespace skymill {
namespace {

/// Up to this many rows are held and reduced at once; more are added to a running result.
constexpr Count longest_held_group = 64;
/// Rows of this many elements are neither held nor summed in pieces, which would take many times their memory.
constexpr Count long_row = Count{1} << 20;

/// The room for one Running, and for one Carried, of aggregate.cl.
Count running_bytes(const StreamInfo& info) {
    return 16 + 2 * element_bytes(info.element);
}

Count carried_bytes(const StreamInfo& info) {
    return 3 * element_bytes(info.element);
}

/// Adds the RESULT_PARAMETERS of aggregate.cl to `arguments`.
void launch_reduction(Work& work, Reduction reduction, const std::string& entry, Count items, Count out_outer,
                      std::vector<Argument> arguments) {
    const View& out = work.outputs[0];
    arguments.insert(arguments.end(),
                     {out.data, out_outer, work.outputs.size() > 1 ? work.outputs[1].data : Slice{}, work.overflow});
    const ProgramSource program = program_for("aggregate.cl", out.info->element)
                                      .define("MEAN", reduction == Reduction::mean ? 1 : 0)
                                      .define("MINIMUM", reduction == Reduction::min ? 1 : 0)
                                      .define("MAXIMUM", reduction == Reduction::max ? 1 : 0)
                                      .define("RUNNING_BYTES", running_bytes(*out.info))
                                      .define("CARRIED_BYTES", carried_bytes(*out.info))
                                      .define("COMPLEX", is_complex(out.info->element) ? 1 : 0);
    work.launch(program, entry, Grid::over(items), arguments);
}

/// Reduces long rows, in frames, with one running result that is updated in place.
class ReduceLongRows : public Operator {
public:
    ReduceLongRows(Reduction reduction, Count factor)
        : reduction_(reduction), factor_(factor == 0 ? unknown_length : factor) {}

    Count scratch_bytes(const Extent& extent) const override { return carry_bytes(extent.inputs[0]); }

    void start(Work& work) override {
        carry_ = work.device.allocate(carry_bytes(*work.inputs[0].info));
        carrying_ = false;
    }

    void process(Work& work) override {
        accumulate(work, work.inputs[0].rows, false);
        carrying_ = work.inputs[0].rows.end() % factor_ != 0;
    }

    void finish(Work& work) override {
        if (factor_ == unknown_length) accumulate(work, {}, true);
        carry_ = {};
    }

private:
    static Count carry_bytes(const StreamInfo& info) { return info.row_size() * carried_bytes(info); }

    void accumulate(Work& work, Range rows, bool last) const {
        const Count columns = work.inputs[0].info->row_size();
        launch_reduction(work, reduction_, "accumulate", columns, 0,
                         {work.inputs[0].data, columns, rows.count, factor_, rows.first % factor_, int{carrying_},
                          int{last}, carry_});
    }

    Reduction reduction_;
    Count factor_;
    Buffer carry_;
    bool carrying_ = false;
};

class ReduceAxis : public Operator {
public:
    ReduceAxis(Reduction reduction, AxisFactor along, Layout layout)
        : reduction_(reduction), along_(std::move(along)), layout_(layout) {}

    Count scratch_bytes(const Extent& extent) const override {
        const StreamInfo& info = extent.inputs[0];
        const bool held = info.is_row_axis(along_.axis) && !is_running(info);
        Shape shape = shape_of(info, {0, extent.rows * (held ? along_.factor : 1)});
        const Count columns = shape.outer * shape.inner;
        if (is_running(info)) return columns * ((shape.groups + 1) * pieces_for(shape) + 2) * running_bytes(info);
        return pieces_for(shape) > 1 ? columns * shape.groups * pieces_for(shape) * running_bytes(info) : 0;
    }

    void start(Work& /*work*/) override { carry_ = {}; }

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const Shape shape = shape_of(*in.info, in.rows);
        const Count pieces = pieces_for(shape);
        const Count cells = shape.outer * shape.groups * shape.inner;
        const bool direct = pieces == 1 && shape.skip == 0 && shape.complete == shape.groups;
        const Buffer partials = direct ? Buffer{} : work.device.allocate(cells * pieces * running_bytes(*in.info));
        const Count in_outer = layout_ == Layout::series ? in.pitch : shape.available * shape.inner;
        launch(work, shape, "reduce", cells * pieces,
               {in.data, in_outer, work.inputs.size() > 1 ? work.inputs[1].data : Slice{}, shape.outer, shape.groups,
                shape.inner, shape.factor, shape.skip, shape.available, pieces, partials});
        if (!direct) join(work, shape, partials, pieces);
    }

    void finish(Work& work) override {
        const StreamInfo& info = *work.inputs[0].info;
        if (info.is_row_axis(along_.axis) && along_.factor == 0) {
            join(work, {.groups = 1, .complete = 1, .inner = info.row_size()}, {}, 0);
        }
        carry_ = {};
    }

private:
    /// The arguments of aggregate.cl.
    struct Shape {
        Count outer = 1;
        Count groups = 1;
        Count complete = 0;
        Count inner = 1;
        Count factor = 1;
        Count skip = 0;
        Count available = 0;
    };

    bool is_running(const StreamInfo& info) const {
        return info.is_row_axis(along_.axis) && (along_.factor == 0 || along_.factor > longest_held_group);
    }

    Shape shape_of(const StreamInfo& info, Range rows) const {
        if (!info.is_row_axis(along_.axis)) {
            const auto [outer, length, inner] = info.split(along_.axis);
            const Count factor = along_.factor == 0 ? length : along_.factor;
            return {rows.count * outer, length / factor, length / factor, inner, factor, 0, length};
        }
        const Count factor = along_.factor == 0 ? unknown_length : along_.factor;
        const Count skip = rows.first % factor;
        const Count outer = layout_ == Layout::series ? info.row_size() : 1;
        return {outer,
                ceil_div(skip + rows.count, factor),
                (skip + rows.count) / factor,
                info.row_size() / outer,
                factor,
                skip,
                rows.count};
    }

    /// Into how many pieces each group is cut: enough that the work-items fill a device, but with 16 entries or more
    /// each.
    static Count pieces_for(const Shape& shape) {
        const Count cells = shape.outer * shape.groups * shape.inner;
        const Count wanted = std::max<Count>((1 << 18) / cells, shape.inner < 8 ? 16 : 1);
        return std::clamp<Count>(std::min(shape.factor, shape.available) / 16, 1, std::min<Count>(wanted, 4096));
    }

    void join(Work& work, const Shape& shape, const Buffer& partials, Count pieces) {
        const Buffer carried = std::exchange(carry_, {});
        const Count columns = shape.outer * shape.inner;
        if (shape.complete < shape.groups) carry_ = work.device.allocate(columns * running_bytes(*work.inputs[0].info));
        launch(work, shape, "join", columns * shape.groups,
               {partials, shape.outer, shape.groups, shape.inner, pieces, shape.complete, carried, carry_});
    }

    void launch(Work& work, const Shape& shape, const std::string& entry, Count items,
                std::vector<Argument> arguments) const {
        const View& out = work.outputs[0];
        const Count out_outer = layout_ == Layout::series ? out.pitch : shape.groups * shape.inner;
        launch_reduction(work, reduction_, entry, items, out_outer, std::move(arguments));
    }

    Reduction reduction_;
    AxisFactor along_;
    Layout layout_;
    /// The unfinished group, between calls.
    Buffer carry_;
};

StreamInfo reduced_info(StreamInfo info, const AxisFactor& along) {
    const Axis axis = info.axis(along.axis);
    if (along.axis == "channel") {
        info.observation.channel_width *= static_cast<double>(along.factor == 0 ? axis.length : along.factor);
        // The sweep between the channels that are joined was never removed.
        if (along.factor != 1) info.observation.coherent_dm.reset();
    }
    if (along.factor == 0) {
        info.streamed = info.streamed && !info.is_row_axis(along.axis);
        info.axes.erase(info.axes.begin() + info.find(along.axis));
        return info;
    }
    Axis& made = info.axis(along.axis) = axis.strided(along.factor, axis.length / along.factor);
    if (info.is_row_axis(along.axis)) return info;
    const auto factor = static_cast<double>(along.factor);
    made.origin += axis.step * (factor - 1) / 2;
    for (Count i = 0; i < std::ssize(made.values); ++i) {
        made.values[i] =
            std::accumulate(&axis.values[i * along.factor], &axis.values[i * along.factor] + along.factor, 0.0) /
            factor;
    }
    return info;
}

}  // namespace

Reduced add_axis_reduction(Graph& graph, Reduced input, Reduction reduction, const AxisFactor& along,
                           bool more_follow) {
    const StreamInfo& info = graph.info(input.values);
    const bool along_rows = info.is_row_axis(along.axis);
    const bool gives_counts = reduction == Reduction::mean && more_follow;
    const Layout layout =
        along_rows && !gives_counts && !input.counts ? graph.stream(input.values).layout : Layout::frames;
    const bool long_rows = along_rows && layout == Layout::frames && !input.counts && info.row_size() >= long_row;
    const bool held = along_rows && !long_rows && along.factor > 0 && along.factor <= longest_held_group;
    const Window window = held ? Window{along.factor, along.factor} : Window{};

    Contract contract{.inputs = {{input.values, window, layout}},
                      .outputs = {{reduced_info(info, along), layout}},
                      .rows_per_output = along_rows && !held ? std::max<Count>(along.factor, 1) : 1,
                      .independent_axes = axes_other_than(info, {along.axis})};
    if (input.counts) contract.inputs.push_back({*input.counts, window, layout});
    if (gives_counts) {
        contract.outputs.push_back(contract.outputs[0]);
        contract.outputs[1].info.element = make_element(false, is_double(info.element));
    }
    std::unique_ptr<Operator> op = std::make_unique<ReduceAxis>(reduction, along, layout);
    if (long_rows) op = std::make_unique<ReduceLongRows>(reduction, along.factor);
    const auto& outputs = graph.add(std::move(contract), std::move(op)).outputs;
    return {outputs[0], gives_counts ? std::optional(outputs[1]) : std::nullopt};
}

}  // namespace skymill
