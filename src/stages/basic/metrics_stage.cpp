#include "stages/basic/metrics.h"
#include "stages/stage.h"

namespace skymill {
namespace {

void plan_metrics(StageContext& context) {
    const Parameters& parameters = context.parameters;
    const Axis& axis = context.info().axis(parameters.text("along"));
    MetricsRequest request{.names = parameters.names("metrics"), .along = axis.name, .clip = parameters.number("clip")};
    if (request.names.empty()) parameters.setting("metrics").reject("name at least one metric");
    request.window = parameters.window("window", axis);
    request.step = parameters.has("step") ? parameters.samples("step", axis, request.window) : request.window;
    const std::vector<StreamId> outputs = add_metrics(context.graph, context.stream(), request);
    for (std::size_t i = 0; i < outputs.size(); ++i) context.publish(outputs[i], request.names[i]);
}

}  // namespace

StageType metrics_stage() {
    using enum Parameter::Kind;
    return {"metrics",
            "Statistics of each whole window, one array for each; another stage takes one as `from: ID.median`. Order "
            "statistics are exact and interpolated as in NumPy. Missing values are skipped.",
            {{.name = "metrics",
              .kind = names,
              .help = "Any of min, max, argmin, argmax (from the window's start), mean, std and variance (of the "
                      "population), skewness, kurtosis (the excess), median, mad (unscaled), pNN (a percentile, such "
                      "as p25 or p99.9), clipped_mean, clipped_std and count.",
              .required = true},
             {"window", length, "all", "The span of each set of statistics."},
             {"step", step, "", "From one window to the next; by default the window."},
             {"along", text, "time", "The axis that the windows lie along."},
             {.name = "clip",
              .kind = number,
              .default_text = "3",
              .help = "The clipped metrics leave out samples more than this many standard deviations from the median.",
              .least = 0}},
            plan_metrics};
}

}  // namespace skymill
