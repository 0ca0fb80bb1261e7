#include <bit>

#include "stages/spectra/fft.h"
#include "stages/voltages/voltages.h"

namespace skymill {
namespace {

/// The fewest spectra to make. A recording that is too short for that many gets fewer channels instead.
constexpr Count least_spectra = 32;
constexpr Count shortest_transform = 4;

/// The points of a transform that gives up to `wanted` channels in all.
Count transform_length(const StreamInfo& info, Count wanted) {
    const Count each = wanted / info.axis("channel").length * (is_complex(info.element) ? 1 : 2);
    return static_cast<Count>(
        std::bit_floor(static_cast<std::uint64_t>(std::min(each, info.axis("time").length / least_spectra))));
}

void plan_detect(StageContext& context) {
    const StreamInfo& info = context.info();
    if (!is_complex(info.element) && info.observation.polarisations != Polarisations::voltages) {
        return context.publish(context.stream());
    }
    const Count length = info.has("bin") ? 0 : transform_length(info, context.parameters.integer("channels"));
    if (length < shortest_transform) return context.publish(add_power(context.graph, context.stream()));

    const StreamId power =
        add_power(context.graph, add_fft(context.graph, context.stream(), {.length = length, .taper = Taper::hann}));
    StageContext joining{context.graph, context.parameters, {{"data", {{"", power}}}}};
    find_stage_type("fine_channels")->plan(joining);
    context.outputs = std::move(joining.outputs);
    context.warnings = std::move(joining.warnings);
}

}  // namespace

StageType detect_stage() {
    return {"detect",
            "Power spectra from any recording. Voltages are tapered, split into channels and squared; power passes "
            "unchanged.",
            {{.name = "channels",
              .kind = Parameter::Kind::integer,
              .default_text = "1024",
              .help = "About how many channels to make of voltages. A short recording gets fewer.",
              .least = 1},
             sideband_parameter()},
            plan_detect};
}

}  // namespace skymill
