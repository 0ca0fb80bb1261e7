#include "stages/stage.h"

namespace skymill {

StageType detect_stage();
StageType pfb_stage();
StageType stokes_stage();
StageType beamform_stage();
StageType fine_channels_stage();

std::vector<StageType> voltage_stages() {
    return {pfb_stage(), stokes_stage(), beamform_stage(), fine_channels_stage(), detect_stage()};
}

}  // namespace skymill
