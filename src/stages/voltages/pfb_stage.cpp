// A critically sampled polyphase filterbank (Price 2021, "Spectrometers and polyphase filterbanks in radio astronomy").
// A windowed sinc filter several transforms long is applied before the FFT, which gives the channels flat tops and far
// less leakage than a plain transform has.

#include <bit>

#include "stages/basic/aggregate.h"
#include "stages/spectra/transform.h"
#include "stages/stage.h"
#include "stages/time_axis.h"

namespace skymill {
namespace {

struct Prototype {
    Count length = 1;
    Count taps = 1;
    double width = 1;
    Taper taper = Taper::none;
    bool double_precision = false;
};

/// Weights each window of `taps * length` samples and folds it to `length`, ready for a plain transform.
class PolyphaseFilter : public Operator {
public:
    explicit PolyphaseFilter(const Prototype& prototype) : prototype_(prototype) {}

    Count scratch_bytes(const Extent& /*extent*/) const override {
        return prototype_.length * prototype_.taps * (prototype_.double_precision ? 8 : 4);
    }

    void start(Work& work) override {
        const auto real = [&](double value) { return real_argument(value, prototype_.double_precision); };
        const auto [a, b, c] = Transform{.samples = 2, .taper = prototype_.taper}.taper_terms();
        coefficients_ = work.device.allocate(scratch_bytes({}));
        work.launch(program(work), "pfb_coefficients", Grid::over(prototype_.length * prototype_.taps),
                    {prototype_.length, static_cast<int>(prototype_.taps), real(prototype_.width), real(a), real(b),
                     real(c), coefficients_});
    }

    void process(Work& work) override {
        const View& samples = work.inputs[0];
        const View& means = work.inputs[1];
        const View& out = work.outputs[0];
        const Count series = samples.info->row_size();
        work.launch(program(work), "pfb_filter", Grid::over(series * work.rows.count),
                    {samples.data, samples.pitch, means.data, means.pitch, coefficients_, prototype_.length,
                     static_cast<int>(prototype_.taps), series, work.rows.count, out.data, out.pitch, work.overflow});
    }

    void finish(Work& /*work*/) override { coefficients_ = {}; }

private:
    ProgramSource program(const Work& work) const {
        const Element stored = work.inputs[0].info->element;
        return program_for("pfb.cl", make_element(false, prototype_.double_precision))
            .define("COMPLEX", is_complex(stored) ? 1 : 0)
            .define("STORED", is_double(stored) ? "double" : "float");
    }

    Prototype prototype_;
    Buffer coefficients_;
};

StreamId add_polyphase_filter(Graph& graph, StreamId input, const Prototype& prototype) {
    if (prototype.double_precision && graph.is_source(input)) input = graph.double_source(input);
    input = graph.arranged(input, Layout::series);
    const StreamId means = add_aggregate(graph, input, Reduction::mean, {{"time", prototype.length}});
    StreamInfo info = graph.info(input);
    info.element = make_element(is_complex(info.element), prototype.double_precision);
    info.attributes["pfb_taps"] = prototype.taps;
    const Contract contract{.inputs = {{input, {prototype.taps * prototype.length, prototype.length}, Layout::series},
                                       {means, {prototype.taps, 1}, Layout::series}},
                            .outputs = {{info, Layout::series}},
                            .granule = prototype.length,
                            .independent_axes = info.inner_axes()};
    return graph.add(contract, std::make_unique<PolyphaseFilter>(prototype)).outputs[0];
}

Prototype read_prototype(const Parameters& parameters, const StreamInfo& info) {
    const Axis& time = info.axis("time");
    if (parameters.is_all("length")) parameters.setting("length").reject("give a count of samples or a time");
    const Prototype prototype{
        parameters.samples("length", time), parameters.integer("taps"), parameters.number("width"),
        chosen<Taper>(taper_names, parameters.text("taper")),
        parameters.has("precision") ? parameters.text("precision") == "double" : is_double(info.element)};
    const Count longest = time.length / prototype.taps;
    if (prototype.length <= longest) return prototype;
    const auto reason = fmt::format("its {} taps of {} samples are longer than the {} along time", prototype.taps,
                                    prototype.length, time.length);
    if (longest == 0) throw LeftOut(reason);
    throw LeftOut(reason, "length", std::to_string(std::bit_floor(static_cast<std::uint64_t>(longest))));
}

void plan_pfb(StageContext& context) {
    const StreamInfo& info = context.info();
    if (!info.is_row_axis("time") || info.has("bin") || info.element == Element::int32) {
        fail<UsageError>("it needs samples along time, with no 'bin' axis; the input is {} {}",
                         element_name(info.element), describe_shape(info.axes));
    }
    require_even_spacing(info.axis("time"));
    const Prototype prototype = read_prototype(context.parameters, info);
    const StreamId filtered = add_polyphase_filter(context.graph, context.stream(), prototype);
    context.publish(add_fft(context.graph, filtered, {.length = prototype.length}));
}

}  // namespace

StageType pfb_stage() {
    using Kind = Parameter::Kind;
    return {"pfb",
            "A critically sampled polyphase filterbank: the bins of fft, with flat tops and far less leakage.",
            {{.name = "length",
              .kind = Kind::length,
              .help = "Points in a transform, and samples from one spectrum to the next.",
              .required = true},
             {"taps", Kind::integer, "4", "A spectrum is made from this many times 'length' samples.", "", {}, 1, 256},
             {"taper", Kind::choice, "hamming", "Multiplies the filter's sinc.", "", taper_names},
             {"width", Kind::number, "1", "A bin's width at half amplitude, in bin spacings.", "", {}, 0.1, 4},
             {"precision", Kind::choice, "", "By default that of the input.", "", {"single", "double"}}},
            plan_pfb};
}

}  // namespace skymill
