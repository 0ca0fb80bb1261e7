#include "stages/basic/axis_range.h"
#include "stages/basic/weighted_sum.h"
#include "stages/basic/weights.h"
#include "stages/stage.h"

namespace skymill {
namespace {

std::vector<Range> channels_of_band(const Setting& range, const Axis& channel) {
    try {
        return indices_in(channel, range);
    } catch (const UsageError&) {
        throw;
    } catch (const Error& error) {
        fail("band '{}': {}", range.key, error.what());
    }
}

Weights weights_of_ranges(const Setting& ranges, const Axis& channel) {
    Weights weights;
    for (const Setting& range : ranges.map()) {
        auto& row = weights.rows.emplace_back(channel.length);
        for (const Range run : channels_of_band(range, channel)) std::fill_n(row.begin() + run.first, run.count, 1);
        weights.names.push_back(range.key);
    }
    if (weights.rows.empty()) ranges.reject("name at least one, as in {low: {from: 1200 MHz, to: 1300 MHz}}");
    return weights;
}

/// Each band lies at the mean frequency of its channels, weighted by the size of their weights.
Axis band_axis(const Weights& weights, const Axis& channel) {
    Axis axis{.name = "band", .length = std::ssize(weights.rows), .unit = channel.unit, .labels = weights.names};
    for (const auto& row : weights.rows) {
        double total = 0;
        double moment = 0;
        for (Count i = 0; i < channel.length; ++i) {
            total += std::abs(row[i]);
            moment += std::abs(row[i]) * channel.at(i);
        }
        if (total == 0) fail<UsageError>("the weights of band {} are all 0", axis.values.size());
        axis.values.push_back(moment / total);
    }
    return axis;
}

bool suits_a_mean(const Weights& weights) {
    const auto negative = [](std::complex<double> weight) { return weight.real() < 0; };
    return weights.is_real() &&
           std::ranges::none_of(weights.rows, [&](const auto& row) { return std::ranges::any_of(row, negative); });
}

void plan_bands(StageContext& context) {
    const Parameters& parameters = context.parameters;
    if (parameters.has("ranges") == parameters.has("weights")) fail<UsageError>("give either 'ranges' or 'weights'");
    for (const Setting& range : parameters.setting("ranges").map()) check_axis_range(range);
    const Axis& channel = context.info().axis("channel");
    Weights weights = parameters.has("ranges") ? weights_of_ranges(parameters.setting("ranges"), channel)
                                               : read_weights(parameters.setting("weights"), context.folder);
    const bool mean = parameters.text("op") == "mean";
    if (mean && !suits_a_mean(weights)) parameters.setting("op").reject("a mean needs real weights of 0 or more");
    if (weights.columns() != channel.length) {
        fail("a row has {} weights, but the input has {} channels", weights.columns(), channel.length);
    }
    if (!weights.is_real() && !is_complex(context.info().element)) fail("complex weights need complex samples");
    const Axis bands = band_axis(weights, channel);
    context.publish(
        add_weighted_sum(context.graph, context.stream(), {"channel", bands, {}, std::move(weights.rows), mean}));
}

}  // namespace

StageType bands_stage() {
    using Kind = Parameter::Kind;
    return {
        .name = "bands",
        .summary = "Weighted sums over channel, through CLBlast. That axis becomes band. Missing samples are skipped.",
        .parameters =
            {{"ranges", Kind::structure, "",
              "A map from each band's name to its range `{from, to}`, as for select. Bands may overlap."},
             {"weights", Kind::structure, "",
              "Or a row for each band with a weight for each channel: a list, a map from names, or a text file."},
             {"op",
              Kind::choice,
              "sum",
              "'mean' divides by the weights of the samples that are present.",
              "",
              {"sum", "mean"}}},
        .plan = plan_bands,
        .files = weights_files};
}

}  // namespace skymill
