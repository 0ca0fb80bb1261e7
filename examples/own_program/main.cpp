// A program that adds the stage `difference`, and runs a pipeline: own_program PIPELINE OUTPUT_FOLDER FILE...

#include <iostream>

#include "batch/batch.h"
#include "stages/stage.h"

namespace {

using namespace skymill;

// A view is two arguments: its buffer, and where in it the block starts.
constexpr const char* difference_source = R"(
kernel void difference(global const real* in, long in_offset, global real* out, long out_offset, long count, long gap) {
    const long i = get_global_id(0);
    if (i < count) out[out_offset + i] = in[in_offset + i + gap] - in[in_offset + i];
})";

class Difference : public Operator {
public:
    explicit Difference(Count lag) : lag_(lag) {}

    void process(Work& work) override {
        const View& out = work.outputs[0];
        const Count count = out.rows.count * out.pitch;
        ProgramSource program = program_for("difference.cl", out.info->element);
        program.text = difference_source;
        work.launch(program, "difference", Grid::over(count), {work.inputs[0].data, out.data, count, lag_ * out.pitch});
    }

private:
    Count lag_;
};

void plan_difference(StageContext& context) {
    const StreamInfo& info = context.info();
    if (!info.is_row_axis("time")) fail<UsageError>("it needs a time axis");
    if (is_complex(info.element) || info.element == Element::int32) fail("it needs real values");
    const Count lag = context.parameters.window("lag", info.axis("time"));
    const Contract contract{.inputs = {{context.stream(), {.length = lag + 1}}},
                            .outputs = {{info}},
                            .independent_axes = info.inner_axes()};
    context.publish(context.graph.add(contract, std::make_unique<Difference>(lag)).outputs[0]);
}

class Printer : public BatchObserver {
public:
    void on_devices(const std::vector<DeviceInfo>& devices) override { std::cerr << "on " << devices[0].name << '\n'; }
    void on_warning(const std::string& text) override { std::cerr << text << '\n'; }
    void on_outcome(const Outcome& outcome) override {
        if (!outcome.reason.empty()) std::cerr << outcome.reason << '\n';
    }
};

}  // namespace

int main(int count, char** words) {
    try {
        if (count < 4) fail<UsageError>("usage: own_program PIPELINE OUTPUT_FOLDER FILE...");
        register_stage({.name = "difference",
                        .summary = "How much each sample changes over the following `lag`.",
                        .parameters = {{"lag", Parameter::Kind::length, "1", "How far ahead to look."}},
                        .plan = plan_difference});
        Batch batch(load_pipeline(words[1]), {.inputs = {words + 3, words + count}, .output_folder = words[2]});
        Printer printer;
        return batch.run(printer).failed == 0 ? 0 : 1;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
