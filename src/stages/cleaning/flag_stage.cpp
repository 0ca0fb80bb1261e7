#include <bit>
#include <cmath>

#include "stages/cleaning/flag_summary.h"
#include "stages/stage.h"
#include "stages/step.h"

namespace skymill {
namespace {

/// With fewer, a channel has too few neighbours to be compared with.
constexpr Count least_channels_to_compare = 8;
/// The rows on each side that `find_impulses` looks at.
constexpr Count impulse_reach = 13;
constexpr Count band_series = 4;

/// Infinite for a test that is off.
float threshold_of(const Parameters& parameters, std::string_view test, bool possible) {
    const double threshold = parameters.number(test);
    return possible && threshold > 0 ? static_cast<float>(threshold) : INFINITY;
}

/// The steps that look at whole spectra.
class SpectrumFlagger {
public:
    SpectrumFlagger(Graph& graph, const Normalized& input, StreamId mask)
        : graph_(graph),
          input_(input),
          mask_(mask),
          info_(graph.info(input.data)),
          channels_(info_.axis("channel").length),
          chunk_(input.raw.window.chunk),
          log_chunk_(std::countr_zero(static_cast<std::uint64_t>(chunk_))) {}

    StreamId add_band_sums() const {
        StreamInfo band{.axes = info_.axes};
        band.axes.back() = {"band", band_series};
        const Axis& channel = info_.axes.back();
        const bool rising = channel.unit == "MHz" && channel.at(0) < channel.at(channels_ - 1);
        const auto grid = [](const Work& work) {
            return Grid::over(work.rows.count * work.outputs[0].info->row_size() / band_series, 64);
        };
        return add({samples(input_.data), {mask_}}, {band, Layout::series},
                   {"flag.cl", "sum_band", grid, {channels_, log_chunk_, int{rising}}});
    }

    StreamId add_impulses(StreamId band, float threshold) const {
        // A few thousand spectra tell the noise well enough, and every further one must be kept meanwhile.
        const Count reach = std::min(std::max<Count>(2048 / chunk_, 2), input_.raw.window.reach);
        const RunningLevel noise = add_running_level(graph_, band, {{chunk_, reach}});
        const StreamInfo found{.element = Element::int32, .axes = {info_.axes.begin(), info_.axes.end() - 1}};
        return add({{band, {chunk_ + 2 * impulse_reach, chunk_, -impulse_reach}, Layout::series}, {noise.running}},
                   {found}, {"flag.cl", "find_impulses", element_grid, {log_chunk_, threshold}});
    }

    StreamId add_masking(StreamId band, StreamId impulses, bool zero_dm) const {
        return add({samples(input_.data), {mask_}, {impulses, {chunk_, chunk_}}, samples(band)},
                   {info_, Layout::series, {.normalized = true}},
                   {"flag.cl", "apply_flags", sample_grid, {channels_, log_chunk_, int{zero_dm}}});
    }

private:
    Contract::Input samples(StreamId id) const { return {id, {chunk_, chunk_}, Layout::series}; }

    StreamId add(std::vector<Contract::Input> inputs, Contract::Output output, Step step) const {
        return add_step(graph_,
                        {.inputs = std::move(inputs),
                         .outputs = {std::move(output)},
                         .rows = rows_of_first_input,
                         .granule = chunk_,
                         .independent_axes = axes_other_than(info_, {"channel"})},
                        std::move(step))[0];
    }

    Graph& graph_;
    const Normalized& input_;
    StreamId mask_;
    const StreamInfo& info_;
    Count channels_;
    Count chunk_;
    int log_chunk_;
};

void plan_flag(StageContext& context) {
    const StreamInfo& info = context.info();
    const Parameters& parameters = context.parameters;
    Graph& graph = context.graph;
    require_filterbank(info);
    const Normalized input = normalized_input(context);

    const Count channels = info.axis("channel").length;
    const bool comparable = channels >= least_channels_to_compare;
    ChannelTests tests{.iqrm = threshold_of(parameters, "iqrm", comparable),
                       .kurtosis = threshold_of(parameters, "kurtosis", comparable),
                       .narrowband = threshold_of(parameters, "narrowband", comparable),
                       .excluded = channels_in(parameters.setting("channels"), info, context.warnings)};
    if (parameters.has("accumulations")) tests.accumulations = parameters.number("accumulations");
    const ChannelFlags flags = add_channel_flags(graph, input, tests);

    // In one channel, or once dedispersed, a pulse looks just like an impulse.
    const bool dispersed = channels > 1 && info.observation.dedispersed_at.value_or(0) == 0;
    const SpectrumFlagger spectra(graph, input, flags.mask);
    const StreamId band = spectra.add_band_sums();
    const StreamId impulses = spectra.add_impulses(band, threshold_of(parameters, "impulses", dispersed));
    context.publish(spectra.add_masking(band, impulses, dispersed && parameters.boolean("zero_dm")));
    context.publish(flags.mask, "mask", true);
    const TableId summary = add_flag_summary(graph, flags, impulses, input.raw.window.chunk);
    context.publish(summary, "summary", true);
    context.outputs.push_back({"record", {{"", summary}, {"mask", flags.mask}}, true});
}

Parameter test_parameter(const char* name, const char* threshold, const std::string& what) {
    return {.name = name,
            .default_text = threshold,
            .help = "The threshold, in standard deviations, for " + what + "; 0 turns the test off.",
            .least = 0};
}

}  // namespace

StageType flag_stage() {
    Parameter baseline = baseline_parameter();
    baseline.help = "As for normalize, which is done here if no earlier stage has done it.";
    return {"flag",
            "Masks interference in normalised data. The port 'mask' gives the reasons, 'summary' the shares, and "
            "'record' both.",
            {{.name = "channels",
              .kind = Parameter::Kind::structure,
              .help = "Channels to mask: a list of indices, frequencies and ranges {from, to}; 'to' is not included."},
             test_parameter("iqrm", "4", "channels that are noisier than their neighbours (IQRM)"),
             test_parameter("kurtosis", "5", "spectral kurtosis, where the data keep their true zero"),
             {.name = "accumulations",
              .help = "The raw power spectra summed in each sample, for spectral kurtosis. By default it is fitted, "
                      "and the test is made only where the fit agrees with the header.",
              .least = 0.5},
             test_parameter("narrowband", "6", "brief signals in a few channels"),
             test_parameter("impulses", "6", "undispersed broadband impulses of up to 8 samples, and drop-outs"),
             {.name = "zero_dm",
              .kind = Parameter::Kind::boolean,
              .default_text = "false",
              .help = "Subtracts each spectrum's mean. It weakens wide pulses of low DM."},
             baseline},
            plan_flag};
}

}  // namespace skymill
