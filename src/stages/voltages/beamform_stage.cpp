#include "stages/basic/weighted_sum.h"
#include "stages/basic/weights.h"
#include "stages/voltages/voltages.h"

namespace skymill {
namespace {

/// Repeats the weights of each antenna, one for each channel, for every polarisation.
void repeat_for_pols(Weights& weights, Count channels, Count pols) {
    for (auto& row : weights.rows) {
        std::vector<std::complex<double>> repeated;
        for (auto antenna = row.begin(); antenna != row.end(); antenna += channels) {
            for (Count pol = 0; pol < pols; ++pol) repeated.insert(repeated.end(), antenna, antenna + channels);
        }
        row = std::move(repeated);
    }
}

/// The axes on which the weights depend beside the antenna, as the length of their rows tells.
std::vector<std::string> fit_weights(Weights& weights, const StreamInfo& info) {
    const Count antennas = info.axis("beam").length;
    if (weights.columns() == antennas) return {};
    const int beam = info.find("beam");
    if (info.find("pol") != beam + 1 || info.find("channel") != beam + 2) {
        fail("a row has {} weights, but the input has {} beams", weights.columns(), antennas);
    }
    const Count pols = info.axis("pol").length;
    const Count channels = info.axis("channel").length;
    if (weights.columns() == antennas * channels) {
        repeat_for_pols(weights, channels, pols);
    } else if (weights.columns() != antennas * pols * channels) {
        fail("a row has {} weights, but needs {} (beam), {} (beam x channel) or {} (beam x pol x channel)",
             weights.columns(), antennas, antennas * channels, antennas * pols * channels);
    }
    return {"pol", "channel"};
}

void plan_beamform(StageContext& context) {
    Weights weights = read_weights(context.parameters.setting("weights"), context.folder);
    const StreamInfo& info = context.info();
    WeightedSum sum{"beam", {.name = "beam", .length = std::ssize(weights.rows), .labels = weights.names}};
    sum.varying = fit_weights(weights, info);
    if (!is_complex(info.element) && !weights.is_real()) {
        fail("complex weights need complex samples; put fft or pfb before it");
    }
    sum.weights = std::move(weights.rows);
    context.publish(add_weighted_sum(context.graph, context.stream(), std::move(sum)));
}

}  // namespace

StageType beamform_stage() {
    return {.name = "beamform",
            .summary = "Sums the antennas on the beam axis with complex weights, through CLBlast.",
            .parameters = {{.name = "weights",
                            .kind = Parameter::Kind::structure,
                            .help = "A row for each new beam: a list, a map from names, or a text file. A row has a "
                                    "weight, such as 0.5-1j, for each beam, beam x channel or beam x pol x channel.",
                            .required = true}},
            .plan = plan_beamform,
            .files = weights_files};
}

}  // namespace skymill
