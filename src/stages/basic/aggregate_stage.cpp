#include "stages/basic/aggregate.h"
#include "stages/stage.h"

namespace skymill {
namespace {

const std::vector<std::string>& reduction_names() {
    static const std::vector<std::string> names{"sum", "mean", "min", "max"};
    return names;
}

/// The entry of a map of axes as a count along `axis`.
Count count_along(const Setting& map, const Axis& axis, Parameter::Kind kind) {
    const Parameters entry({{.name = axis.name, .kind = kind, .least = 1, .required = true}}, map);
    return kind == Parameter::Kind::integer ? entry.integer(axis.name) : entry.samples(axis.name, axis);
}

std::vector<AxisFactor> factors_of(const Parameters& parameters, const StreamInfo& info) {
    std::vector<AxisFactor> factors;
    for (const std::string& name : parameters.names("over")) factors.push_back({info.axis(name).name, 0});
    for (const Setting& entry : parameters.setting("by").map()) {
        try {
            factors.push_back(
                {entry.key, count_along(parameters.setting("by"), info.axis(entry.key), Parameter::Kind::length)});
        } catch (const LeftOut& reason) {
            throw LeftOut(reason.what(), "by", fmt::format("'{{{}: 1}}'", entry.key));
        }
    }
    for (const Setting& entry : parameters.setting("into").map()) {
        const Axis& axis = info.axis(entry.key);
        const Count most = count_along(parameters.setting("into"), axis, Parameter::Kind::integer);
        if (axis.length == unknown_length)
            throw LeftOut("'into' needs the length, which a pipe does not have; use 'by'");
        factors.push_back({entry.key, ceil_div(axis.length, most)});
    }
    if (factors.empty()) fail<UsageError>("nothing to combine; give 'over', 'by' or 'into'");
    for (const AxisFactor& along : factors) {
        if (std::ranges::count(factors, along.axis, &AxisFactor::axis) > 1)
            fail<UsageError>("'{}' is named twice", along.axis);
    }
    return factors;
}

void plan_aggregate(StageContext& context) {
    const auto reduction =
        std::ranges::find(reduction_names(), context.parameters.text("op")) - reduction_names().begin();
    context.publish(add_aggregate(context.graph, context.stream(), static_cast<Reduction>(reduction),
                                  factors_of(context.parameters, context.info())));
}

}  // namespace

StageType aggregate_stage() {
    using enum Parameter::Kind;
    return {
        "aggregate",
        "Combines entries along axes. Missing values are skipped, and long sums keep their accuracy.",
        {{"over", names, "", "Axes to combine whole; they are then gone."},
         {"by", structure, "",
          "How many entries of each axis make one, as in `{time: 10 ms, channel: 4}`. A remainder is dropped."},
         {"into", structure, "", "The most entries that each axis may keep, as in `{time: 2000}`; the factor follows."},
         {.name = "op",
          .kind = choice,
          .default_text = "sum",
          .help = "How to combine them.",
          .choices = reduction_names()}},
        plan_aggregate};
}

}  // namespace skymill
