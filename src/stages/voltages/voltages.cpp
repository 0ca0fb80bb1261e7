#include "stages/voltages/voltages.h"

namespace skymill {

bool is_detected(const Observation& observation) {
    return observation.polarisations != Polarisations::voltages && observation.polarisations != Polarisations::unknown;
}

void require_voltages(const Graph& graph) {
    const RecordingInfo& recording = graph.recording();
    // Voltages have at most two polarisations, so four of an unknown kind must already be products of them.
    const bool products =
        recording.observation.polarisations == Polarisations::unknown && recording.axes[pol_axis].length > 2;
    if (recording.samples.complex || !(products || is_detected(recording.observation))) return;
    fail("it needs voltages, and the recording holds detected power; if that is wrong, --set input.pol_type=voltages");
}

Parameter sideband_parameter() {
    return {"sideband", Parameter::Kind::choice,
            "auto",     "'lower' for a reversed band; 'auto' goes by the sign of the recording's channel width.",
            "",         {"auto", "upper", "lower"}};
}

bool is_lower_sideband(const StageContext& context) {
    const std::string& sideband = context.parameters.text("sideband");
    return sideband == "auto" ? context.info().observation.channel_width < 0 : sideband == "lower";
}

}  // namespace skymill
