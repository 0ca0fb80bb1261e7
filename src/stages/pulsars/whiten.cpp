// Whitening, also called dereddening, and interbinning (both in Ransom, Eikenberry & Middleditch 2002, AJ 124, 1788).
// Each power is divided by the noise level around its frequency, which is a clipped mean that starts from the median of
// a block of bins. Interbinning adds the power half-way between bins, where a signal would otherwise lose up to 60 % of
// its power.

#include "stages/pulsars/whiten.h"

#include <cmath>
#include <numbers>

#include "stages/pulsars/accelerate.h"
#include "stages/pulsars/noise_blocks.h"
#include "stages/pulsars/significance.h"
#include "stages/pulsars/zap.h"
#include "stages/spectra/fused_fft.h"
#include "stages/time_axis.h"

namespace skymill {
namespace {

/// One work-group holds a whole block in its registers, which bounds the block's width.
constexpr Count widest_window = 1024;
/// A chirp is spread over hundreds of bins, where it would raise the level of a narrower block and so weaken itself.
constexpr Count amplitudes_window = 2048;
/// On a GPU, each work-item holds this many bins of a block.
constexpr Count bins_each = 16;
constexpr Count measuring_group = 128;
constexpr Count dividing_group = 64;

/// How whiten.cl turns a block's median into its mean noise power: it averages the values below `clip` times the
/// median, and multiplies by `gain` for the tail of the noise that this cuts off.
struct Clipping {
    explicit Clipping(double averaged) {
        // The cut takes e^-5, or 0.7 %, of the noise. That costs the mean little precision, and keeps signals out of
        // it.
        constexpr double log_share_cut = -5;
        const double limit = gamma_quantile(averaged, log_share_cut);
        clip = static_cast<float>(limit / gamma_quantile(averaged, -std::numbers::ln2));
        gain = static_cast<float>(std::expm1(log_share_cut) / std::expm1(log_gamma_tail(averaged + 1, limit)));
    }

    float clip;
    float gain;
};

struct WhitenPlan {
    Element element;
    Count bins;
    Count entries_per_bin;
    Count window;
    double averaged;
    /// How many samples went into each transform. A noise power divided by this is the variance of one sample.
    double samples;
    std::vector<Count> edges;
    std::vector<Range> zapped;
    /// Whether the one output is complex. Otherwise there are two: the powers, and the noise.
    bool amplitudes = false;
    /// Where it is given, the input is this transform's, and the spectra are never stored.
    std::optional<Transform> transform;
    /// For a transform that is resampled: one for each trial acceleration.
    std::vector<float> curvatures;

    Count blocks() const { return std::ssize(edges) - 1; }
    Count entries() const { return (bins - 1) * entries_per_bin + 1; }
    Count mask_words() const { return zapped.empty() ? 0 : ceil_div(entries(), 32); }
    Count widest() const { return round_up(window, default_noise_block); }
    Count level_bytes(Count series) const { return series * blocks() * entries_per_bin * 4; }
};

class Whiten : public Operator {
public:
    explicit Whiten(WhitenPlan plan) : plan_(std::move(plan)), clipping_(plan_.averaged) {}

    Count scratch_bytes(const Extent& extent) const override {
        const Count series = std::max<Count>(extent.rows, 1) * extent.outputs[0].row_size() / plan_.entries();
        const Count tables = 8 * (std::ssize(plan_.edges) + plan_.widest() + 1) +
                             4 * (plan_.mask_words() + std::ssize(plan_.curvatures));
        return plan_.level_bytes(series) + 8 * series + tables +
               (plan_.transform ? plan_.transform->scratch_bytes(extent, 1) : 0);
    }

    void start(Work& work) override {
        held_.edges = work.device.constant(plan_.edges);
        if (!plan_.zapped.empty()) held_.mask = work.device.constant(zap_mask(plan_.zapped, plan_.entries()));
        if (!plan_.curvatures.empty()) held_.curvatures = work.device.constant(plan_.curvatures);
        if (!plan_.transform) return;
        std::vector<std::complex<float>> steps(plan_.widest() + 1);
        for (Count i = 0; i < std::ssize(steps); ++i) steps[i] = unit_root(i, plan_.transform->points);
        held_.steps = work.device.constant(steps);
    }

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const Count series = work.rows.count * work.outputs[0].info->row_size() / plan_.entries();
        const Count blocks = plan_.blocks();
        const Count lanes = work.device.is_cpu() ? 1 : plan_.widest() / bins_each;
        const Count blocks_in_group = work.device.is_cpu() ? 1 : std::max<Count>(1, measuring_group / lanes);
        const Count dividers = work.device.is_cpu() ? 1 : dividing_group;
        const ProgramSource program = program_for("whiten.cl", plan_.element)
                                          .define("COMPLEX", is_complex(plan_.element) ? 1 : 0)
                                          .define("PACKED", plan_.transform ? 1 : 0)
                                          .define("PLANES", plan_.entries_per_bin)
                                          .define("AMPLITUDES", plan_.amplitudes ? 1 : 0)
                                          .define("EACH", plan_.widest() / lanes)
                                          .define("LANES", lanes)
                                          .define("BLOCKS_IN_GROUP", blocks_in_group)
                                          .define("DIVIDING_GROUP", dividers);
        const Buffer levels = work.device.allocate(plan_.level_bytes(series));
        const Buffer scales = work.device.allocate(8 * series);
        const auto measure = [&](const Slice& spectra, Range own) {
            work.launch(program, "whiten_measure", Grid::over(own.count * blocks * lanes, lanes * blocks_in_group),
                        {spectra, plan_.bins, own.count, own.first, held_.edges, blocks, held_.steps, clipping_.clip,
                         clipping_.gain, levels, scales, work.outputs[0].data, work.overflow});
        };
        if (plan_.transform) {
            plan_.transform->for_each_batch(
                work, windows_of(work), [&](const TransformedBatch& batch) { measure({batch.spectra}, batch.runs); });
        } else {
            measure(in.data, {0, series});
        }
        work.launch(program, "whiten_divide", Grid::of_groups(series * (blocks + 1), dividers),
                    {in.data, plan_.bins, held_.edges, blocks, levels, scales, held_.mask, plan_.averaged == 1 ? 1 : 0,
                     work.outputs[0].data});
        if (plan_.amplitudes) return;
        work.launch(program, "whiten_noise", Grid::over(series, 64),
                    {blocks, levels, scales, series, static_cast<float>(plan_.samples), work.outputs[1].data});
    }

    void finish(Work& /*work*/) override { held_ = {}; }

private:
    /// All trial accelerations of a series take its own mean, which resampling all but keeps.
    WindowGrid windows_of(Work& work) {
        WindowGrid grid = plan_.transform->grid(work.inputs[0], 1);
        if (!plan_.transform->resampled) return grid;
        if (held_.means.bytes == 0) held_.means = plan_.transform->find_means(work, grid, {0, grid.runs()});
        grid.outer = work.rows.count;
        grid.outer_stride = 0;
        grid.curvatures = {held_.curvatures, work.rows.first};
        grid.means = held_.means;
        return grid;
    }

    WhitenPlan plan_;
    Clipping clipping_;
    /// What is on the device for one tile.
    struct {
        Buffer edges;
        Buffer mask;
        Buffer steps;
        Buffer curvatures;
        Buffer means;
    } held_;
};

/// The inputs from which `plan` can make `spectra` itself. It takes on their transform, and the resampling before that,
/// where it can.
Contract fuse_with_producers(const Graph& graph, StreamId spectra, WhitenPlan& plan) {
    const Transform* behind = transform_behind(graph, spectra);
    if (behind == nullptr || behind->double_precision || can_fuse(*behind) ||
        2 * behind->shape().length != behind->points)
        return {.inputs = {{spectra}}, .independent_axes = axes_other_than(graph.info(spectra), {"bin"})};
    Transform& transform = plan.transform.emplace(*behind);
    const std::vector<float>* curvatures = curvatures_behind(graph, transform.input);
    if (curvatures == nullptr || !transform.whole_axis || transform.samples != transform.span)
        return transform.contract(graph, {}, 1);
    const Contract& resampled = graph.producer(transform.input)->contract;
    plan.curvatures = *curvatures;
    transform.input = resampled.inputs[0].stream;
    transform.along_rows = transform.resampled = true;
    return resampled;
}

/// How many samples went into each spectrum. For spectra that no `fft` made, the number of bins has to tell.
Count transformed_samples(const StreamInfo& spectra) {
    const auto& fourier = spectra.processing.fourier;
    return fourier ? fourier->samples : 2 * (spectra.axes.back().length - 1);
}

const Axis& whitened_axis(const StreamInfo& spectra) {
    const Axis& bins = frequency_axis(spectra);
    if (bins.length < first_whitened_bin + narrowest_noise_block) {
        throw LeftOut(fmt::format("spectra of {} bins are too short to whiten", bins.length));
    }
    return bins;
}

void plan_whiten(StageContext& context) {
    const Parameters& parameters = context.parameters;
    const std::vector<Zap> zaps = parse_zaps(parameters.setting("zap"));
    const StreamInfo& in = context.info();
    if (in.element == Element::int32) fail<UsageError>("the input holds indices, not spectra");
    if (is_complex(in.element) && parameters.number("averaged") != 1) {
        parameters.setting("averaged").reject("applies to powers, but the input is complex");
    }
    const Axis& bins = whitened_axis(in);
    WhitenPlan plan{.element = in.element,
                    .bins = bins.length,
                    .entries_per_bin = is_complex(in.element) && parameters.boolean("interbin") ? 2 : 1,
                    .window = parameters.integer("window"),
                    .averaged = parameters.number("averaged"),
                    .samples = static_cast<double>(transformed_samples(in)),
                    .edges = noise_block_edges(bins.length, parameters.integer("window"))};

    StreamInfo white = in;
    white.element = Element::float32;
    white.unit.clear();
    white.axes.back().length = plan.entries();
    white.axes.back().step /= static_cast<double>(plan.entries_per_bin);
    white.processing.entries_per_bin = plan.entries_per_bin;
    white.attributes["entries_per_bin"] = plan.entries_per_bin;
    white.attributes["averaged"] = plan.averaged;
    plan.zapped = zapped_entries(zaps, white.axes.back(), plan.entries_per_bin);

    StreamInfo noise = in;
    noise.element = Element::float32;
    noise.axes.pop_back();

    Contract contract = fuse_with_producers(context.graph, context.stream(), plan);
    contract.outputs = {{white, Layout::frames, {.whitened_spectra = plan.averaged}}, {noise}};
    const auto& node = context.graph.add(contract, std::make_unique<Whiten>(std::move(plan)));
    context.publish(node.outputs[0]);
    context.publish(node.outputs[1], "noise", true);
}

}  // namespace

StreamId add_whitened_amplitudes(Graph& graph, StreamId spectra, const std::vector<Zap>& zaps) {
    const StreamInfo& in = graph.info(spectra);
    const Axis& bins = whitened_axis(in);
    WhitenPlan plan{.element = in.element,
                    .bins = bins.length,
                    .entries_per_bin = 1,
                    .window = amplitudes_window,
                    .averaged = 1,
                    .samples = static_cast<double>(transformed_samples(in)),
                    .edges = noise_block_edges(bins.length, amplitudes_window),
                    .zapped = zapped_entries(zaps, bins, 1),
                    .amplitudes = true};
    StreamInfo white = in;
    white.element = Element::complex64;
    white.unit.clear();
    const Contract contract{
        .inputs = {{spectra}}, .outputs = {{white}}, .independent_axes = axes_other_than(in, {"bin"})};
    return graph.add(contract, std::make_unique<Whiten>(std::move(plan))).outputs[0];
}

const Axis& frequency_axis(const StreamInfo& spectra) {
    if (!spectra.has("bin") || spectra.axes.back().name != "bin") {
        fail<UsageError>("the input must be spectra whose last axis is 'bin', from `fft`; its shape is {}",
                         describe_shape(spectra.axes));
    }
    const Axis& bins = spectra.axes.back();
    if (bins.unit != "Hz") throw Error(no_sampling_time);
    if (!bins.values.empty() || bins.origin != 0) {
        fail("the bins must rise evenly from 0 Hz, as those of a real series do; detect voltages first");
    }
    return bins;
}

StageType whiten_stage() {
    using Kind = Parameter::Kind;
    return {"whiten",
            "Powers over their running noise level, so that noise has a mean of 1 at every frequency. The port "
            "`noise` is each series' white noise, as the standard deviation of a sample.",
            {{.name = "window",
              .kind = Kind::integer,
              .default_text = std::to_string(default_noise_block),
              .help = "The most bins in one block of the running median. Blocks are narrower at low frequencies.",
              .least = 2 * narrowest_noise_block,
              .most = widest_window},
             {.name = "interbin",
              .kind = Kind::boolean,
              .default_text = "true",
              .help = "For complex spectra: also give the power half-way between bins, which doubles the axis."},
             {.name = "zap",
              .kind = Kind::structure,
              .help = "Interference to remove: a list of frequencies, or of {frequency, width, harmonics}. The width "
                      "is 0.1 Hz and the harmonics 1 unless given."},
             {.name = "averaged",
              .default_text = "1",
              .help = "For powers: how many independent spectra were summed into each.",
              .least = 1,
              .most = 1e7}},
            plan_whiten};
}

}  // namespace skymill
