#include <cmath>

#include "stages/spectra/transform.h"

namespace skymill {
namespace {

/// How the input's values map to frequencies.
enum class Order { as_numpy, rising, half_of_real };

class InverseFft : public Operator {
public:
    InverseFft(Transform transform, Order order, bool as_series)
        : transform_(std::move(transform)), order_(order), as_series_(as_series) {}

    Count scratch_bytes(const Extent& extent) const override {
        return transform_.scratch_bytes({extent.rows / (as_series_ ? transform_.points : 1), extent.inputs}, 1);
    }

    void process(Work& work) override {
        const ProgramSource source = transform_.program("fft_inverse.cl")
                                         .define("RISING", static_cast<Count>(Order::rising))
                                         .define("HALF_OF_REAL", static_cast<Count>(Order::half_of_real));
        const View& output = work.outputs[0];
        const Count points = transform_.points;
        const Count inner = as_series_ ? output.info->row_size() : 1;
        const auto load = [&](const std::vector<Argument>& windows, Count count, const Buffer& frames) {
            work.launch(source, "load_spectra", grid_of_windows(points, count),
                        concatenated(windows, {static_cast<int>(order_), static_cast<int>(points), frames}));
        };
        const auto store = [&](const TransformedBatch& batch) {
            work.launch(source, "store_samples", grid_of_windows(points, batch.runs.count),
                        {batch.spectra, batch.means, batch.runs.first, static_cast<int>(batch.runs.count),
                         static_cast<int>(points), inner, points, output.pitch, int{order_ != Order::half_of_real},
                         output.data, work.overflow});
        };
        transform_.for_each_batch(work, transform_.grid(work.inputs[0], 1), store, load);
    }

private:
    Transform transform_;
    Order order_;
    bool as_series_;
};

StreamId add_inverse_of_windows(Graph& graph, StreamId input, const FftRequest& request) {
    const FftRequest plain{request.length,           request.step,   0, Taper::none, false,
                           request.double_precision, request.backend};
    const Transform transform = Transform::plan(graph, input, plain, "time", true);
    StreamInfo info = transform.windowed_info(graph, {"sample", transform.points}, true);
    info.attributes["fft_length"] = transform.points;
    return graph
        .add(transform.contract(graph, info, 1), std::make_unique<InverseFft>(transform, Order::as_numpy, false))
        .outputs[0];
}

}  // namespace

StreamId add_inverse_fft(Graph& graph, StreamId input, const FftRequest& request) {
    StreamInfo info = graph.info(input);
    if (info.has("sample")) fail<UsageError>("the input already has a 'sample' axis");
    if (!info.has("bin")) return add_inverse_of_windows(graph, input, request);
    if (!is_complex(info.element) || !info.processing.fourier) {
        fail<UsageError>("an inverse needs the complex spectra of an fft stage");
    }
    const Processing::Fourier forward = fourier_of(info);
    const Count points = forward.points;
    const bool real = forward.real_input;
    if (const Count bins = real ? points / 2 + 1 : points; info.axis("bin").length != bins) {
        fail<UsageError>("an inverse needs all {} bins, but the input has {}", bins, info.axis("bin").length);
    }
    const Transform transform = Transform::plan(
        graph, input, {.points = points, .double_precision = request.double_precision, .backend = request.backend},
        "bin", true);

    const double tsamp = forward.tsamp;
    const std::string unit = info.axis("bin").unit.empty() ? "" : "s";
    const Axis& rows = info.axes.front();
    const bool as_series = info.is_row_axis("time") && rows.values.empty() &&
                           (rows.length == 1 || std::abs(rows.step / tsamp - static_cast<double>(points)) < 0.5);
    info.element = make_element(!real, transform.double_precision);
    info.processing.fourier.reset();
    info.attributes.erase("fft_input");
    info.axes.pop_back();
    if (as_series) {
        info.axes.front().step = tsamp;
    } else {
        info.axes.push_back({"sample", points, unit, 0, tsamp});
    }
    Contract contract = transform.contract(graph, info, 1);
    if (as_series) {
        contract.granule = points;
        contract.outputs[0].layout = Layout::series;
    }
    const Order order = real ? Order::half_of_real : Order::rising;
    return graph.add(contract, std::make_unique<InverseFft>(transform, order, as_series)).outputs[0];
}

}  // namespace skymill
