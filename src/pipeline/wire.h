#pragma once

#include "pipeline/pipeline.h"
#include "stages/wiring.h"

namespace skymill {

/// Outputs that the recording is too short for are left out, with a warning. Throws Error if none is left, and
/// UsageError for a fault of the pipeline.
Wiring wire(const Pipeline& pipeline, const RecordingInfo& recording);

/// Finds the faults that do not depend on the recording, such as an axis that an earlier stage removed, by wiring an
/// imaginary one. Throws UsageError.
void check_wiring(const Pipeline& pipeline);

}  // namespace skymill
