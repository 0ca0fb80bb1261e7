#include "stages/basic/window_sort.h"
#include "stages/stage.h"

namespace skymill {
namespace {

class Sort : public Operator {
public:
    Sort(std::string axis, Count length, Count keep, bool descending)
        : axis_(std::move(axis)), length_(length), keep_(keep), descending_(descending) {}

    Count scratch_bytes(const Extent& extent) const override {
        const StreamInfo& out = extent.outputs[0];
        return windows_in_batch(extent.rows * out.row_size() / keep_, length_) * length_ * 2 *
               element_bytes(out.element);
    }

    void process(Work& work) override {
        const Element element = work.inputs[0].info->element;
        const WindowSet lines(work.inputs[0], axis_, length_, length_, 1, keep_);
        const Count most = windows_in_batch(lines.total, length_);
        const Buffer keys = work.device.allocate(most * length_ * 2 * element_bytes(element));
        const auto program = ProgramSource{"sort.cl"}
                                 .define("WIDE", is_double(element) ? 1 : 0)
                                 .define("INTEGERS", element == Element::int32 ? 1 : 0);
        for (Count first = 0; first < lines.total; first += most) {
            const Range batch = overlap({first, most}, {0, lines.total});
            work.launch(program, "make_keys", Grid::over(batch.count * length_),
                        lines.arguments(batch, {descending_ ? 1 : 0, keys}));
            sort_lines(work, is_double(element) ? SortKey::uint128 : SortKey::uint64, keys, batch.count, length_);
            work.launch(program, "write_ranks", Grid::over(batch.count * keep_),
                        lines.arguments(batch, {keys, keep_, work.outputs[0].data, work.outputs[1].data}));
        }
    }

private:
    std::string axis_;
    Count length_;
    Count keep_;
    bool descending_;
};

void plan_sort(StageContext& context) {
    const Parameters& parameters = context.parameters;
    const StreamInfo& in = context.info();
    const Axis& axis = in.axis(parameters.text("along"));
    const bool along_rows = in.is_row_axis(axis.name);
    if (is_complex(in.element)) fail("complex values have no order; put a 'power' stage before this one");
    if (in.has("rank") && axis.name != "rank") fail<UsageError>("the input already has an axis 'rank'");
    if (axis.length > INT32_MAX && axis.length != unknown_length)
        fail("it sorts at most {} entries, not {}", INT32_MAX, axis.length);

    const Count keep = parameters.has("keep") ? std::min(parameters.integer("keep"), axis.length) : axis.length;
    StreamInfo data = in;
    data.axis(axis.name) = {"rank", keep};
    data.streamed = in.streamed && !along_rows;
    StreamInfo index{.element = Element::int32,
                     .axes = data.axes,
                     .streamed = data.streamed,
                     .observation = in.observation,
                     .indexes = axis};
    const Contract contract{.inputs = {along_rows ? Contract::Input{context.stream(), Window::whole(), Layout::series}
                                                  : Contract::Input{context.stream()}},
                            .outputs = {{data}, {index}},
                            .independent_axes = axes_other_than(in, {axis.name})};
    const bool descending = parameters.text("order") == "descending";
    const auto& outputs =
        context.graph.add(contract, std::make_unique<Sort>(axis.name, axis.length, keep, descending)).outputs;
    context.publish(outputs[0]);
    context.publish(outputs[1], "index");
}

}  // namespace

StageType sort_stage() {
    using enum Parameter::Kind;
    return {"sort",
            "Sorts along an axis, which becomes `rank`. Gives `data`, and `index` into the sorted axis with the "
            "coordinate of each. Ties keep their order, and missing values go last.",
            {{.name = "along", .kind = text, .help = "The axis to sort.", .required = true},
             {.name = "order",
              .kind = choice,
              .default_text = "ascending",
              .help = "Which end comes first.",
              .choices = {"ascending", "descending"}},
             {.name = "keep", .kind = integer, .help = "How many of the first to keep; by default all.", .least = 1}},
            plan_sort};
}

}  // namespace skymill
