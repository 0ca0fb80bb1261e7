// The stage `ffa`, a search for slow and narrow pulses by fast folding. ffa_series.cpp makes the series, ffa_plan.cpp
// chooses the transforms, and ffa_search.cpp runs them.

#include <cmath>

#include "stages/pulsars/ffa_search.h"
#include "stages/pulsars/noise_blocks.h"
#include "stages/pulsars/peak_store.h"
#include "stages/stage.h"

namespace skymill {
namespace {

void require_straight_from_dedisperse(const Graph& graph, StreamId id) {
    const auto& made = graph.info(id).processing.dedispersion;
    if (!made || graph.producer(id)->contract.inputs[0].stream != made->downsampled) {
        fail<UsageError>(
            "it dedisperses the channels again on a grid of its own, so it must follow `dedisperse` directly");
    }
    if (graph.info(id).rows() == unknown_length)
        throw LeftOut("it needs the whole recording, which a pipe cannot give");
}

void plan_ffa(StageContext& context) {
    const Parameters& parameters = context.parameters;
    Graph& graph = context.graph;
    const double shortest = parameters.number("period_min");
    const double longest = parameters.has("period_max") ? parameters.number("period_max") : HUGE_VAL;
    if (shortest >= longest) parameters.setting("period_min").reject("must be less than period_max");
    const std::vector<StreamId> parts = context.streams();
    for (const StreamId id : parts) require_straight_from_dedisperse(graph, id);

    const auto bins = static_cast<Count>(std::round(1 / parameters.number("duty_min")));
    // Samples finer than the bins of the shortest period would only be summed again.
    const double resolution = std::max(parameters.number("resolution"), shortest / static_cast<double>(bins) / 2);
    std::vector<FfaSearch> searches;
    double trials = 0;
    for (const FfaSeries& series :
         add_ffa_series(graph, parts, {resolution, shortest, bins, parse_zaps(parameters.setting("zap"))})) {
        if (series.samples > most_ffa_samples)
            fail("its series would have over {} samples; raise 'resolution'", most_ffa_samples);
        if (static_cast<double>(series.samples) >
            most_ffa_turns * std::max(shortest / series.tsamp, double{least_ffa_bins}))
            fail("the recording has over {} turns of 'period_min'; raise that", most_ffa_turns);
        const double most = std::min(longest / series.tsamp, static_cast<double>(series.samples) / first_whitened_bin);
        FfaSearch search{series, {series.samples, shortest / series.tsamp, most, bins, series.coarseness}};
        if (search.plan.jobs.empty()) continue;
        trials += search.own_trials(graph);
        searches.push_back(std::move(search));
    }

    Port tables{"data"};
    const double tsamp = graph.info(graph.info(parts[0]).processing.dedispersion.value().filterbank).axes[0].step;
    for (FfaSearch& search : searches) {
        search.trials = trials;
        search.threshold = parameters.number("threshold");
        const std::string name = fmt::format("x{}", std::llround(search.series.tsamp / tsamp));
        tables.parts.push_back({name, add_ffa_search(graph, std::move(search))});
    }
    if (searches.empty())
        tables.parts.push_back({"", add_no_peaks(graph, PeakSearch::ffa, graph.info(parts[0]).observation)});
    context.outputs.push_back(std::move(tables));
}

}  // namespace

StageType ffa_stage() {
    return {.name = "ffa",
            .summary =
                "Searches for slow or narrow pulses by fast folding, over the range of DM of the `dedisperse` "
                "before it. It lists the boxcars that noise would not give.",
            .parameters = {peak_threshold_parameter(),
                           {.name = "period_min",
                            .default_text = "0.2 s",
                            .help = "The shortest period searched; it is never less than 12 samples, and may fit 1.5 "
                                    "million times in the recording.",
                            .unit = "s",
                            .least = 1e-6},
                           {.name = "period_max",
                            .help = "The longest period searched; it is never more than a sixth of the recording.",
                            .unit = "s",
                            .least = 1e-6},
                           {.name = "duty_min",
                            .default_text = "0.002",
                            .help = "The width of a bin, in turns, where the samples are short enough. The work grows "
                                    "as its inverse cube.",
                            .least = 1.0 / most_fine_ffa_bins,
                            .most = 0.05},
                           {.name = "resolution",
                            .default_text = "1 ms",
                            .help = "Samples are summed in pairs until they are about this long, or as long as the "
                                    "smearing in a channel.",
                            .unit = "s",
                            .least = 0},
                           {.name = "zap",
                            .kind = Parameter::Kind::structure,
                            .help = "Interference to remove, as for `whiten`."}},
            .plan = plan_ffa,
            .takes_parts = true};
}

}  // namespace skymill
