#include "stages/step.h"

namespace skymill {
namespace {

/// Under `sample_grid`, a work-group owns this many rows of one series, and on a GPU has this many work-items.
constexpr Count strip_rows = 1024;
constexpr Count strip_items = 128;

class StepOperator : public Operator {
public:
    explicit StepOperator(Step step) : step_(std::move(step)) {}

    Count scratch_bytes(const Extent& /*extent*/) const override { return std::ssize(step_.table) * 4; }

    void start(Work& work) override {
        if (!step_.table.empty()) table_ = work.device.constant(step_.table);
    }

    void process(Work& work) override {
        std::vector<Argument> arguments = view_arguments(work, {work.outputs[0].info->row_size()});
        if (!step_.table.empty()) arguments.emplace_back(table_);
        arguments.insert(arguments.end(), step_.arguments.begin(), step_.arguments.end());
        work.launch(step_.program, step_.entry, step_.grid(work), arguments);
    }

    void finish(Work& /*work*/) override { table_ = {}; }

private:
    Step step_;
    Buffer table_;
};

}  // namespace

void append_view(std::vector<Argument>& arguments, const View& view) {
    arguments.insert(arguments.end(), {view.data, view.pitch, view.rows.first, view.rows.end()});
}

std::vector<Argument> view_arguments(const Work& work, const std::vector<Argument>& rest) {
    std::vector<Argument> arguments;
    for (const View& view : work.inputs) append_view(arguments, view);
    for (const View& view : work.outputs) append_view(arguments, view);
    arguments.insert(arguments.end(), rest.begin(), rest.end());
    return arguments;
}

Grid element_grid(const Work& work) {
    return Grid::over(work.rows.count * work.outputs[0].info->row_size(), 64);
}

Grid sample_grid(const Work& work) {
    return Grid::of_groups(ceil_div(work.rows.count, strip_rows) * work.outputs[0].info->row_size(),
                           work.device.is_cpu() ? 1 : strip_items);
}

ProgramSource sample_program(const std::string& file) {
    return ProgramSource{file}.define("SAMPLE_STRIP_ROWS", strip_rows).define("SAMPLE_STRIP_ITEMS", strip_items);
}

std::vector<StreamId> add_step(Graph& graph, Contract contract, Step step) {
    return graph.add(std::move(contract), std::make_unique<StepOperator>(std::move(step))).outputs;
}

void require_power_series(const StreamInfo& info) {
    if (is_complex(info.element) || info.observation.polarisations == Polarisations::voltages) {
        fail("these are voltages, and this stage needs power; put `detect` before it");
    }
    if (info.element != Element::float32) fail("it needs float32 values, not {}", element_name(info.element));
    if (!info.is_row_axis("time") || !info.axes[0].values.empty()) {
        fail("it needs evenly spaced samples along 'time', and its input is {}", describe_shape(info.axes));
    }
}

void require_filterbank(const StreamInfo& info) {
    require_power_series(info);
    if (info.axes.back().name != "channel") {
        fail("it needs 'channel' as the last axis, and its input is {}", describe_shape(info.axes));
    }
}

}  // namespace skymill
