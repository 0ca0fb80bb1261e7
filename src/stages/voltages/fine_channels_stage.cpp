#include <cmath>

#include "compute/copies.h"
#include "stages/basic/select.h"
#include "stages/spectra/fft.h"
#include "stages/voltages/voltages.h"

namespace skymill {
namespace {

/// Headers round their sampling time. A sampled band this close to the channel width is taken to be that width.
constexpr double header_rounding = 1e-4;

/// Joins the last two axes, keeping `bins` of the second.
class JoinChannels : public Operator {
public:
    explicit JoinChannels(Range bins) : bins_(bins) {}

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const auto [lines, bins, inner] = in.info->split("bin");
        copy_box(work.device, element_bytes(in.info->element), {in.data + bins_.first, 0, bins},
                 {work.outputs[0].data, 0, bins_.count},
                 {1, lines * (in.info->streamed ? in.rows.count : 1), bins_.count});
    }

private:
    Range bins_;
};

/// How the bins of a transform lie within the coarse channel that it was made from. Frequencies are in MHz.
struct SampledBand {
    double width = 0;
    double spacing = 0;
    /// The bin at the channel's centre, counted from frequency 0.
    double centre_bin = 0;
    double bins_per_unit = 1;

    /// How many bins `coordinate` lies above the channel's centre, before a reversed band is turned round.
    double bins_from_centre(double coordinate) const { return coordinate * bins_per_unit - centre_bin; }
};

SampledBand sampled_band(const StreamInfo& info) {
    const Processing::Fourier& fourier = fourier_of(info);
    const auto points = static_cast<double>(fourier.points);
    const double tsamp = fourier.tsamp;
    const bool real = fourier.real_input;
    const double bins_across = real ? points / 2 : points;
    double width = bins_across / points / tsamp * 1e-6;
    const double stated = std::abs(info.observation.channel_width);
    if (info.axis("channel").length > 1 && std::abs(stated - width) < header_rounding * width) width = stated;
    return {width, width / bins_across, real ? points / 4 : 0, points * tsamp};
}

/// Neighbouring coarse channels must not both give the same frequency: the top bin of real samples is dropped, and so
/// are the edges of oversampled channels.
Range bins_within_channel(const StreamInfo& info, const SampledBand& band) {
    const Axis& bin = info.axis("bin");
    if (info.axis("channel").length == 1) return {0, bin.length};
    const double stated = bin.unit.empty() ? 0 : std::abs(info.observation.channel_width);
    const double half = (stated > 0 ? stated : band.width) / band.spacing / 2;
    Range kept;
    for (Count i = 0; i < bin.length; ++i) {
        const double offset = band.bins_from_centre(bin.at(i)) + 1e-3;
        if (offset >= -half && offset < half) kept = hull(kept, {i, 1});
    }
    if (kept.empty()) fail("none of the selected bins lies within its coarse channel");
    return kept;
}

/// The centres of the coarse channels. Where the recording has none, its band starts at 0, or lies about 0 if complex.
Axis coarse_centres(StageContext& context, const SampledBand& band, bool reversed) {
    Axis coarse = context.info().axis("channel");
    if (context.info().axis("bin").unit.empty()) {
        context.warnings.emplace_back("the sample rate is unknown, so channels are only numbered; set input.tsamp");
    } else if (!coarse.unit.empty()) {
        return coarse;
    } else if (band.centre_bin == 0 || coarse.length > 1 || reversed) {
        context.warnings.emplace_back("the sky frequency is unknown, so frequencies are relative; set input.fch1");
    }
    const double step = reversed ? -band.width : band.width;
    for (double& centre : coarse.values) centre = centre * step + band.centre_bin * band.spacing;
    coarse.origin = coarse.origin * step + band.centre_bin * band.spacing;
    coarse.step *= step;
    return coarse;
}

/// `offsets` are from a coarse channel's centre.
Axis joined_axis(const Axis& coarse, const Axis& offsets) {
    Axis fine{"channel", coarse.length * offsets.length, "MHz", coarse.at(0) + offsets.at(0), offsets.step};
    const double span = offsets.step * static_cast<double>(offsets.length);
    bool even = offsets.values.empty();
    for (Count c = 1; c < coarse.length; ++c) {
        even =
            even && std::abs(coarse.at(c) - coarse.at(0) - span * static_cast<double>(c)) < std::abs(fine.step) / 100;
    }
    for (Count i = 0; i < fine.length && !even; ++i) {
        fine.values.push_back(coarse.at(i / offsets.length) + offsets.at(i % offsets.length));
    }
    return fine;
}

Axis sky_offsets(Axis bins, const SampledBand& band, bool reversed) {
    const double spacing = reversed ? -band.spacing : band.spacing;
    for (double& value : bins.values) value = band.bins_from_centre(value) * spacing;
    bins.origin = band.bins_from_centre(bins.origin) * spacing;
    bins.step *= band.bins_per_unit * spacing;
    return bins;
}

void check_spectra(const StreamInfo& info) {
    const int last = static_cast<int>(info.axes.size()) - 1;
    if (last < 1 || info.find("bin") != last || info.find("channel") != last - 1 || !info.processing.fourier) {
        fail<UsageError>("it needs spectra from fft or pfb, whose last axes are channel and bin; the shape is {}",
                         describe_shape(info.axes));
    }
    if (info.processing.turning_phases) {
        fail(
            "the coarse channels came from windows that do not abut, which shifts their frequencies; leave out the "
            "first transform's 'step'");
    }
}

/// What later stages must know of the new channels.
void describe_channels(StreamInfo& info, double signed_width) {
    Observation& observation = info.observation;
    if (is_complex(info.element)) {
        observation.channel_width = signed_width;
        const double window = fourier_of(info).tsamp * static_cast<double>(fourier_of(info).points);
        if (info.has("time") && std::abs(std::remainder(info.axis("time").step / window, 1)) > 1e-9) {
            info.processing.turning_phases = true;
            info.attributes["turning_phases"] = Count{1};
        }
        return;
    }
    observation.channel_width = std::copysign(signed_width, info.axis("channel").step);
    mark_detected(info);
}

void plan_fine_channels(StageContext& context) {
    StreamInfo info = context.info();
    check_spectra(info);
    require_voltages(context.graph);
    const bool reversed = is_lower_sideband(context);
    const SampledBand band = sampled_band(info);
    const Axis coarse = coarse_centres(context, band, reversed);
    Range kept = bins_within_channel(info, band);
    Axis offsets = sky_offsets(info.axis("bin").sliced(kept), band, reversed);

    StreamId input = context.stream();
    if (coarse.length > 1 && (coarse.at(1) > coarse.at(0)) != (offsets.step > 0)) {
        std::vector<Count> backwards;
        for (Count i = kept.end() - 1; i >= kept.first; --i) backwards.push_back(i);
        input = add_pick(context.graph, input, "bin", backwards);
        kept.first = 0;
        offsets.origin = offsets.at(offsets.length - 1);
        offsets.step = -offsets.step;
        std::ranges::reverse(offsets.values);
    }

    const bool numbered = info.axis("bin").unit.empty();
    info.axes.pop_back();
    info.axes.back() = numbered ? Axis{"channel", coarse.length * kept.count} : joined_axis(coarse, offsets);
    describe_channels(info, numbered ? 0 : std::copysign(offsets.step, reversed ? -1 : 1));
    const Contract contract{
        .inputs = {{input}}, .outputs = {{info}}, .independent_axes = axes_other_than(info, {"channel"})};
    context.publish(context.graph.add(contract, std::make_unique<JoinChannels>(kept)).outputs[0]);
}

}  // namespace

StageType fine_channels_stage() {
    return {"fine_channels",
            "Joins the channel and bin axes of transformed voltages into one channel axis of sky frequencies (MHz).",
            {sideband_parameter()},
            plan_fine_channels};
}

}  // namespace skymill
