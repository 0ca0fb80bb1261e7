#pragma once

#include "stages/stage.h"

namespace skymill {

/// Whether the samples are known to be power.
bool is_detected(const Observation& observation);

/// Throws Error where the recording is known to hold detected power.
void require_voltages(const Graph& graph);

/// The parameter `sideband`.
Parameter sideband_parameter();

/// Whether sky frequency falls as the sampled frequency rises, by that parameter or else by the recording.
bool is_lower_sideband(const StageContext& context);

}  // namespace skymill
