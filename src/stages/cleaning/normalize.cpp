#include "stages/cleaning/normalize.h"

#include <bit>

#include "stages/stage.h"
#include "stages/step.h"

namespace skymill {
namespace {

/// Equal samples in a row that count as padding. One-bit noise gives so many only if it is very lopsided.
constexpr int flat_run = 128;

class Normalize : public Operator {
public:
    explicit Normalize(const RunningLevel& raw) : raw_(raw) {}

    const RunningLevel& raw() const { return raw_; }

    void process(Work& work) override {
        const int log_chunk = std::countr_zero(static_cast<std::uint64_t>(raw_.window.chunk));
        work.launch({"normalize.cl"}, "normalize_samples", sample_grid(work),
                    view_arguments(work, {work.outputs[0].info->row_size(), log_chunk}));
    }

private:
    RunningLevel raw_;
};

void plan_normalize(StageContext& context) {
    require_power_series(context.info());
    context.publish(add_normalize(context.graph, context.stream(), context.parameters).data);
}

}  // namespace

Parameter baseline_parameter() {
    return {.name = "baseline",
            .kind = Parameter::Kind::length,
            .default_text = "2 s",
            .help =
                "The running window for each channel's level and scale, of 80 samples at the least. Pulses should "
                "be much narrower."};
}

Normalized add_normalize(Graph& graph, StreamId input, const Parameters& parameters) {
    StreamInfo info = graph.info(input);
    // A default in seconds must not refuse spectra that are each longer than it.
    const Axis time = info.axes[0];
    Count rows = 0;
    try {
        rows = parameters.samples("baseline", time);
    } catch (const LeftOut&) {
        if (parameters.is_all("baseline")) throw;
    }
    const ChunkWindow window = ChunkWindow::of(rows);

    const StreamId marked = add_step(graph,
                                     {.inputs = {{input, {2 * flat_run + 1, 1, -flat_run}, Layout::series}},
                                      .outputs = {{info, Layout::series}},
                                      .rows = rows_of_first_input,
                                      .independent_axes = info.inner_axes()},
                                     {"normalize.cl", "mark_flat_runs", sample_grid})[0];
    const RunningLevel raw = add_running_level(graph, marked, {.window = window, .clip_level = false});

    info.unit.clear();
    info.attributes["baseline"] = static_cast<double>(window.rows()) * time.step;
    const Contract contract{
        .inputs = {{marked, {window.chunk, window.chunk}, Layout::series}, {raw.running, {3, 1, -1}}},
        .outputs = {{info, Layout::series}},
        .rows = rows_of_first_input,
        .granule = window.chunk,
        .independent_axes = info.inner_axes()};
    return {graph.add(contract, std::make_unique<Normalize>(raw)).outputs[0], raw};
}

std::optional<Normalized> normalization_of(const Graph& graph, StreamId stream) {
    const Graph::Node* node = graph.producer(stream);
    const auto* made = node != nullptr ? dynamic_cast<const Normalize*>(node->op.get()) : nullptr;
    if (made == nullptr) return std::nullopt;
    return Normalized{stream, made->raw()};
}

StageType normalize_stage() {
    return {"normalize",
            "Removes the bandpass and the baseline: every channel gets zero mean and unit variance. Constant channels "
            "and padding become missing.",
            {baseline_parameter()},
            plan_normalize};
}

}  // namespace skymill
